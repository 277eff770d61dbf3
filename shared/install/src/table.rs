//! The service's table, which outlives its stack.

use std::sync::Arc;

use aws_sdk_dynamodb::Client;
use aws_sdk_dynamodb::types::KeySchemaElement;
use deploywatch_aws::DynamoStore;
use deploywatch_aws::failure::Called;
use deploywatch_engine::SystemClock;

use crate::{Error, Site, changed};

/// A table that was checked to be a deploywatch service's.
pub struct Table {
    site: Site,
    /// DynamoDB's id, which tells the table from a later one of the same name.
    id: Option<String>,
}

fn has_keys(schema: &[KeySchemaElement], names: [&str; 2]) -> bool {
    schema.iter().map(KeySchemaElement::attribute_name).eq(names)
}

impl Site {
    /// The service's table. It is an error if a table with other keys or without the service's index has its name.
    pub async fn table(&self) -> Result<Option<Table>, Error> {
        let found = Client::new(&self.session.config).describe_table().table_name(&self.name).send().await;
        let found = found.unless("dynamodb:DescribeTable", |code, _| code == "ResourceNotFoundException")?;
        let Some(table) = found.and_then(|found| found.table) else { return Ok(None) };
        let has_index = (table.global_secondary_indexes().iter())
            .any(|index| index.index_name() == Some("lanes") && has_keys(index.key_schema(), ["lane", "moment"]));
        match has_index && has_keys(table.key_schema(), ["pk", "sk"]) {
            true => Ok(Some(Table { site: self.clone(), id: table.table_id })),
            false => Err(self.foreign("table", &self.name)),
        }
    }
}

impl Table {
    /// How many waiters have no answer yet.
    pub async fn waiters_in_flight(&self) -> Result<usize, deploywatch_engine::Error> {
        let store = Arc::new(DynamoStore::new(&self.site.session, &self.site.name));
        deploywatch_engine::Table::new(store, Arc::new(SystemClock(0))).waiters_in_flight().await
    }

    /// Deletes the table, if it is still the one that was read and no service has adopted it.
    pub async fn delete(self) -> Result<(), Error> {
        let Self { site, id } = self;
        site.confirm_no_stack().await?;
        if site.table().await?.is_none_or(|table| table.id != id) {
            return Err(changed("table", &site.name));
        }
        Client::new(&site.session.config)
            .delete_table()
            .table_name(site.name)
            .send()
            .await
            .read("dynamodb:DeleteTable")?;
        Ok(())
    }
}
