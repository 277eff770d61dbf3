mod inbox;

use deploywatch_lambda::{Context, required};
use lambda_runtime::{Error, LambdaEvent, service_fn};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Error> {
    let context = Context::load().await?;
    let timers = context.timers()?;
    let dead_letters = timers.beside(&required("DEAD_LETTER_QUEUE")?);
    let inbox = &inbox::Inbox { engine: context.engine(timers)?, home: context.home, dead_letters };
    lambda_runtime::run(service_fn(|event: LambdaEvent<_>| async move {
        Ok::<_, Error>(inbox.handle_batch(event.payload).await)
    }))
    .await
}
