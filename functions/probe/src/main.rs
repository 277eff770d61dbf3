mod timers;

use deploywatch_aws::{Accounts, StackOutputs};
use deploywatch_lambda::{Context, optional};
use lambda_runtime::{Error, LambdaEvent, service_fn};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Error> {
    let context = Context::load().await?;
    let engine = &context.engine(context.timers()?)?;
    let path = optional("MEMBER_ROLE_PATH").unwrap_or_default();
    let role = optional("MEMBER_ROLE").map(|name| format!("{}{name}", path.trim_start_matches('/')));
    let outputs = match optional("STACK_OUTPUTS").as_deref() {
        Some("omit") => StackOutputs::Omit,
        _ => StackOutputs::Include,
    };
    let accounts = &Accounts::new(&context.session, &context.home.account, role.as_deref()).with_outputs(outputs);
    let handler =
        |event: LambdaEvent<_>| async move { Ok::<_, Error>(timers::handle(engine, accounts, event.payload).await) };
    lambda_runtime::run(service_fn(handler)).await
}
