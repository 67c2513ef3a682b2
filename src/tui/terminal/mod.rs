//! The real terminal: its modes, its input, and the bytes that are sent to it.

mod ascii;
mod listen;
mod modes;
mod paint;
mod pen;

use std::io::Write;
use std::process::Command;
use std::sync::mpsc::Sender;

use color_eyre::eyre::{Result, WrapErr, ensure};
use crossterm::clipboard::CopyToClipboard;
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use rustix::process::{Signal, kill_current_process_group};

use super::draw::Marks;
use super::event_loop::Message;
pub use paint::Painter;

pub struct Terminal {
    mouse: bool,
    ascii_only: bool,
    painter: Painter,
}

impl Terminal {
    pub fn open(mouse: bool, sender: Sender<Message>) -> Result<Self> {
        modes::restore_on_panic();
        listen::for_signals(sender.clone())?;
        modes::enter(mouse)?;
        listen::for_input(sender);
        Ok(Self { mouse, ascii_only: ascii::is_needed(), painter: Painter::default() })
    }

    pub fn draw(&mut self, draw: impl FnOnce(&mut Buffer) -> Marks) -> Result<()> {
        let size = match crossterm::terminal::size()? {
            (0, _) | (_, 0) => (80, 24),
            size => size,
        };
        let mut buffer = Buffer::empty(Rect::new(0, 0, size.0, size.1));
        let marks = draw(&mut buffer);
        if self.ascii_only {
            ascii::convert(&mut buffer);
        }
        Ok(modes::send(self.painter.paint(buffer, &marks).as_bytes())?)
    }

    /// Takes the terminal back after something else may have used it.
    pub fn reclaim(&mut self) -> Result<()> {
        self.painter = Painter::default();
        Ok(modes::enter(self.mouse)?)
    }

    pub fn suspend(&mut self) -> Result<()> {
        let _keys = listen::pause_input();
        modes::restore();
        kill_current_process_group(Signal::TSTP)?;
        self.reclaim()
    }

    pub fn copy(&mut self, text: &str) -> Result<()> {
        let mut bytes = Vec::new();
        crossterm::queue!(bytes, CopyToClipboard::to_clipboard_from(text))?;
        Ok(modes::send(&bytes)?)
    }

    /// Lends the terminal to the user's editor, and returns what it saved.
    pub fn edit(&mut self, text: &str) -> Result<String> {
        let mut file = tempfile::Builder::new().prefix("lazaret-").suffix(".txt").tempfile()?;
        file.write_all(text.as_bytes())?;
        let editor = first_set(&["VISUAL", "EDITOR"]).unwrap_or_else(|| "vi".into());
        let _keys = listen::pause_input();
        modes::restore();
        let status =
            Command::new("sh").args(["-c", &format!("{editor} \"$1\""), "sh"]).arg(file.path()).status();
        self.reclaim()?;
        ensure!(
            status?.success(),
            "the editor ({editor}) failed, so the row is as it was. $EDITOR chooses it"
        );
        std::fs::read_to_string(file.path()).wrap_err("cannot read what the editor saved")
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        modes::restore();
    }
}

fn first_set(variables: &[&str]) -> Option<String> {
    variables.iter().filter_map(|name| std::env::var(name).ok()).find(|value| !value.is_empty())
}
