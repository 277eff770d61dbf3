mod pack;
mod stack;
