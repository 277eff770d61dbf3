//! Names from release 27e3374 that have since been replaced. Programs that use them must keep compiling, and nothing
//! in this workspace calls them.

use deploywatch_engine::Error;

use crate::Queue;

impl Queue {
    #[deprecated(note = "use `dead_letter`")]
    pub async fn bury(&self, body: &str, reason: &str) -> Result<(), Error> {
        self.dead_letter(body, reason).await
    }
}
