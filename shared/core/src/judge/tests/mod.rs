mod pack;
mod request;
mod stack;
mod stack_set;
