use hookpoint::{Scope, Start, extension_fn};
use post::shipping;

#[test]
fn a_high_price_is_capped() {
    let carrier = extension_fn!(start = post::shipping, || Start::Return(Ok(9_999)));
    let scope = Scope::builder().add(carrier).build().unwrap();
    assert_eq!(scope.run(|| shipping("FR".into(), 100)), Ok(1_500));
}

#[test]
fn the_carrier_itself_takes_heavy_parcels() {
    let scope = Scope::builder().disable("post::shipping", "weight_limit").build().unwrap();
    assert!(scope.run(|| shipping("FR".into(), 40_000)).is_ok());
    assert!(shipping("FR".into(), 40_000).is_err());
}
