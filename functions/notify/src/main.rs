mod channels;
mod stream;

use std::sync::Arc;

use deploywatch_aws::Publisher;
use deploywatch_callback::{Callbacks, Origins};
use deploywatch_engine::Outbox;
use deploywatch_lambda::{Context, optional, required};
use lambda_runtime::{Error, LambdaEvent, service_fn};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Error> {
    let context = Context::load().await?;
    let origins = Origins::new(&context.home, optional("EXTRA_RESPONSE_ORIGIN").as_deref());
    let channels = channels::Channels {
        publisher: Publisher::new(&context.session, &required("TOPIC")?, &required("BUS")?)
            .with_mail_topic(optional("MAIL_TOPIC"))
            .with_chat_topic(optional("CHAT_TOPIC"))
            .with_message_states(&optional("MESSAGE_STATES").unwrap_or_default()),
        table: context.table.clone(),
        service: (required("SERVICE")?, context.home.region.clone()),
        callbacks: Callbacks { vault: context.vault()?, origins, session: context.session },
    };
    let outbox = &Outbox { table: context.table, sender: Arc::new(channels) };
    lambda_runtime::run(service_fn(|event: LambdaEvent<_>| stream::handle(outbox, event.payload))).await
}
