mod attempts;
mod custom_resource;
mod gate;
mod invoke;
mod pipeline;
mod route;
mod task;

use deploywatch_callback::{Callbacks, Origins};
use deploywatch_core::Time;
use deploywatch_lambda::{Context, optional, required};
use lambda_runtime::{Error, LambdaEvent, service_fn};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Error> {
    let context = Context::load().await?;
    let origins = Origins::new(&context.home, optional("EXTRA_RESPONSE_ORIGIN").as_deref());
    let gate = &gate::Gate {
        engine: context.engine(context.timers()?)?,
        callbacks: Callbacks { vault: context.vault()?, origins, session: context.session },
        home: context.home,
        function: required("AWS_LAMBDA_FUNCTION_NAME")?,
    };
    let handler = |event: LambdaEvent<_>| {
        let limit = Time::from_millis(event.context.deadline.try_into().unwrap_or(i64::MAX));
        route::handle(gate, event.payload, limit)
    };
    lambda_runtime::run(service_fn(handler)).await
}
