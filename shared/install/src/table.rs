//! The service's table, which outlives its stack.

use aws_sdk_dynamodb::Client;
use aws_sdk_dynamodb::types::KeySchemaElement;
use deploywatch_aws::failure::Called;
use deploywatch_engine::Read;

use crate::{Error, Site};

/// A table that was checked to be a deploywatch service's.
pub struct Table {
    client: Client,
    name: String,
}

fn has_keys(schema: &[KeySchemaElement], names: [&str; 2]) -> bool {
    schema.iter().map(KeySchemaElement::attribute_name).eq(names)
}

impl Site {
    /// The service's table. It is an error if a table with other keys or without the service's index has its name.
    pub async fn table(&self) -> Result<Option<Table>, Error> {
        let client = Client::new(&self.session.config);
        let found = client.describe_table().table_name(&self.name).send().await;
        let found = found.unless("dynamodb:DescribeTable", |code, _| code == "ResourceNotFoundException")?;
        let Some(table) = found.and_then(|found| found.table) else { return Ok(None) };
        let has_index = (table.global_secondary_indexes().iter())
            .any(|index| index.index_name() == Some("lanes") && has_keys(index.key_schema(), ["lane", "moment"]));
        match has_index && has_keys(table.key_schema(), ["pk", "sk"]) {
            true => Ok(Some(Table { client, name: self.name.clone() })),
            false => Err(self.foreign("table", &self.name)),
        }
    }
}

impl Table {
    pub async fn delete(self) -> Read<()> {
        self.client.delete_table().table_name(self.name).send().await.read("dynamodb:DeleteTable").map(drop)
    }
}
