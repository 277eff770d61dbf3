mod pack;
mod request;
mod stack;
