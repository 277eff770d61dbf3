mod certificate;
mod pack;
mod request;
mod rollout;
mod stack;
mod stack_set;
