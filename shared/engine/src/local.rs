//! Runs the engine inside the calling process, with a store in memory and Tokio tasks as timers.

use std::sync::{Arc, Weak};
use std::time::Duration;

use async_trait::async_trait;
use deploywatch_core::track::Policy;

use crate::{ApiProvider, Client, Clock, Engine, Error, MemoryStore, Table, Timer, Wake};

struct Tasks {
    engine: Weak<Engine>,
    provider: Arc<dyn ApiProvider>,
}

#[async_trait]
impl Timer for Tasks {
    async fn send(&self, wake: &Wake, delay: Duration) -> Result<(), Error> {
        let (engine, provider, wake) = (self.engine.clone(), self.provider.clone(), wake.clone());
        tokio::spawn(async move {
            tokio::time::sleep(delay).await;
            // The store in memory cannot fail. If it did, the waiter would end because its look is overdue.
            let _ = engine.upgrade()?.on_wake(&wake, &*provider).await;
            Some(())
        });
        Ok(())
    }
}

/// Starts an engine in this process, and returns its client. The engine runs until the client is dropped.
pub fn in_process(provider: Arc<dyn ApiProvider>, clock: Arc<dyn Clock>) -> Client {
    let table = Table::new(Arc::new(MemoryStore::default()), clock);
    let engine = Arc::new_cyclic(|engine| Engine {
        table: table.clone(),
        timer: Arc::new(Tasks { engine: engine.clone(), provider }),
        policy: Policy::default(),
        outputs_vault: None,
    });
    Client { table, registrar: engine, pause: Duration::from_millis(25) }
}
