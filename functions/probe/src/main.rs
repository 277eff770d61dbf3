mod timers;

use deploywatch_aws::Accounts;
use deploywatch_lambda::{Context, optional};
use lambda_runtime::{Error, LambdaEvent, service_fn};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Error> {
    let context = Context::load().await?;
    let engine = &context.engine(context.timers()?)?;
    let accounts = &Accounts::new(&context.session, &context.home.account, optional("MEMBER_ROLE").as_deref());
    let handler =
        |event: LambdaEvent<_>| async move { Ok::<_, Error>(timers::handle(engine, accounts, event.payload).await) };
    lambda_runtime::run(service_fn(handler)).await
}
