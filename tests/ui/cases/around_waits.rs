use hookpoint::{AsyncNext, extensible, extension};

#[extensible]
async fn load<T: Default>() -> Result<T, String> {
    Ok(T::default())
}

#[extension(around = load)]
async fn commit<T>(next: AsyncNext<'_, Result<T, String>>) -> Result<T, String> {
    let value = next.await?;
    std::future::ready(()).await;
    Ok(value)
}

fn main() {}
