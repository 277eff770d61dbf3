//! The engine in process: a store in memory, and tasks for a timer.

use std::sync::{Arc, Weak};
use std::time::Duration;

use async_trait::async_trait;
use deploywatch_core::Policy;

use crate::{Client, Clock, Clouds, Engine, Error, MemoryStore, Table, Timer, Wake};

struct Tasks {
    engine: Weak<Engine>,
    clouds: Arc<dyn Clouds>,
}

#[async_trait]
impl Timer for Tasks {
    async fn send(&self, wake: &Wake, delay: Duration) -> Result<(), Error> {
        let (engine, clouds, wake) = (self.engine.clone(), self.clouds.clone(), wake.clone());
        tokio::spawn(async move {
            tokio::time::sleep(delay).await;
            // Memory does not fail; were it to, the waiter would find its look overdue.
            let _ = engine.upgrade()?.wake(&wake, &*clouds).await;
            Some(())
        });
        Ok(())
    }
}

/// A client of an engine that runs until the client is dropped.
pub fn local(clouds: Arc<dyn Clouds>, clock: Arc<dyn Clock>) -> Client {
    let table = Table::new(Arc::new(MemoryStore::default()), clock);
    let engine = Arc::new_cyclic(|engine| Engine {
        table: table.clone(),
        timer: Arc::new(Tasks { engine: engine.clone(), clouds }),
        policy: Policy::default(),
    });
    Client { table, desk: engine, pause: Duration::from_millis(25) }
}
