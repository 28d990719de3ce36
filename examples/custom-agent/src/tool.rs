use hookpoint_agent::{Access, Error, Tool, ToolContext, register_tool};

/// Tells the size of a file in bytes.
#[derive(serde::Deserialize, schemars::JsonSchema)]
struct FileSize {
    /// The file's path.
    file_path: String,
}

register_tool!(FileSize);

impl Tool for FileSize {
    const NAME: &str = "file_size";

    // This puts the tool under the same guards as the built-in ones.
    fn accesses(&self, context: &ToolContext) -> Vec<Access> {
        vec![Access::Read(context.resolve(&self.file_path))]
    }

    async fn run(self, context: &ToolContext) -> Result<String, Error> {
        match context.resolve(&self.file_path).metadata() {
            Ok(metadata) => Ok(metadata.len().to_string()),
            Err(error) => Err(Error::Tool(format!("cannot measure `{}`: {error}", self.file_path))),
        }
    }
}
