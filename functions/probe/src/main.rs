mod timers;

use deploywatch_aws::Accounts;
use deploywatch_engine::Engine;
use deploywatch_lambda::{Context, optional};
use lambda_runtime::{Error, LambdaEvent, service_fn};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Error> {
    let context = Context::load().await?;
    let omits_outputs = optional("STACK_OUTPUTS").as_deref() == Some("omit");
    let outputs_vault = omits_outputs.then(|| context.vault()).transpose()?;
    let engine = &Engine { outputs_vault, ..context.engine(context.timers()?)? };
    let path = optional("MEMBER_ROLE_PATH").unwrap_or_default();
    let role = optional("MEMBER_ROLE").map(|name| format!("{}{name}", path.trim_start_matches('/')));
    let accounts = &Accounts::new(&context.session, &context.home.account, role.as_deref());
    let handler =
        |event: LambdaEvent<_>| async move { Ok::<_, Error>(timers::handle(engine, accounts, event.payload).await) };
    lambda_runtime::run(service_fn(handler)).await
}
