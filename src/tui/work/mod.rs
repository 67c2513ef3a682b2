//! Work on the store, off the drawing thread.

mod aim;
mod outcome;
mod worker;
mod writes;

pub use aim::{Aim, Sight};
pub use outcome::{effects_in_words, fixed_or_changed};
pub use worker::{Job, Worker};
pub use writes::{Subject, Task, Write, Writes};
