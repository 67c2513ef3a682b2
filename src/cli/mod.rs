//! The command line. It talks to people and scripts, and leaves every decision to `app`.

mod arguments;
mod commands;
mod context;
mod delivery;
mod document;
mod output;
mod recipes;
mod selection;
mod table;
mod watch;

use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use clap::Parser;

use arguments::Arguments;
use context::Context;
use output::Output;

/// Ordered, so that the worst of several is their `max`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Exit {
    Done = 0,
    NeedsPerson = 1,
    Failed = 2,
}

impl Exit {
    fn needs_person_if(condition: bool) -> Self {
        if condition { Self::NeedsPerson } else { Self::Done }
    }
}

/// A complaint may quote a database's URL that was typed in the wrong place.
fn without_passwords(text: &str) -> String {
    let urls = std::env::args_os().filter_map(|word| {
        let word = word.to_str()?;
        Some(word[word.find("postgres://").or(word.find("postgresql://"))?..].to_owned())
    });
    let secret = urls.filter(|url| url.contains('@') || url.contains("password"));
    secret.fold(text.into(), |text, url| text.replace(&url, &crate::app::shown(&url)))
}

pub fn main() -> ExitCode {
    // Caught, a limit on the size of files is an error like a full disk, and no longer ends the process.
    signal_hook::flag::register(signal_hook::consts::SIGXFSZ, Arc::<AtomicBool>::default()).ok();
    let arguments = Arguments::try_parse().unwrap_or_else(|error| {
        let words =
            std::env::args_os().map(|word| word.to_str().map(without_passwords).map_or(word, Into::into));
        selection::with_tip(Arguments::try_parse_from(words).err().unwrap_or(error)).exit()
    });
    let mut out = Output::new();
    let outcome = arguments.resolve().and_then(|(common, job)| {
        let context = Context::new(common)?;
        let outcome = job.run(&context, &mut out);
        out.flush();
        delivery::follow(&context, &outcome);
        outcome
    });
    let exit = out.finish().and(outcome).unwrap_or_else(|error| {
        output::tell(&without_passwords(&format!("lazaret: {error:#}")));
        Exit::Failed
    });
    ExitCode::from(exit as u8)
}
