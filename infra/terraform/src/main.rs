//! `terraform-provider-deploywatch`: a thin layer on the engine, `diff` and `plan`.

mod adapter;
mod aws;
mod failure;
mod fields;
mod interrupt;
mod org_pack;
mod provider;
mod resource;
mod wait;

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let aws = aws::Aws::new(interrupt::listen()?);
    Ok(tf_provider::serve("deploywatch", provider::Deploywatch(aws.into())).await?)
}
