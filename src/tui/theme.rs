//! Styles by meaning, read from TOML.

use std::collections::BTreeMap;

use color_eyre::eyre::{Result, WrapErr, bail, eyre};
use ratatui::style::{Color, Modifier, Style};

use crate::model::text::{did_you_mean, quoted};
use crate::model::{DataStatus, Level, RunStatus};

const BUILT_IN: [(&str, &str); 4] = [
    ("default", include_str!("../../themes/default.toml")),
    ("dark", include_str!("../../themes/dark.toml")),
    ("light", include_str!("../../themes/light.toml")),
    ("mono", include_str!("../../themes/mono.toml")),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tone {
    Text,
    Muted,
    Strong,
    Accent,
    Border,
    Focus,
    Cursor,
    IdleCursor,
    Tab,
    Input,
    Mark,
    Good,
    Warning,
    Bad,
    Offending,
    Changed,
    Chart,
}

/// The keys of a theme file, in the order of `Tone`.
const KEYS: [&str; 17] = [
    "text",
    "muted",
    "strong",
    "accent",
    "border",
    "focus",
    "cursor",
    "idle_cursor",
    "tab",
    "input",
    "mark",
    "good",
    "warning",
    "bad",
    "offending",
    "changed",
    "chart",
];

/// A status has a sign as well as a tone, so that nothing is told by colour alone.
pub trait Signal {
    fn signal(self) -> (&'static str, Tone);
}

const GOOD: (&str, Tone) = ("✓", Tone::Good);
const WARNING: (&str, Tone) = ("!", Tone::Warning);
const BAD: (&str, Tone) = ("✗", Tone::Bad);

impl Signal for RunStatus {
    fn signal(self) -> (&'static str, Tone) {
        match self {
            Self::Succeeded | Self::Replayed => GOOD,
            Self::Aborted | Self::Failed => BAD,
        }
    }
}

impl Signal for DataStatus {
    fn signal(self) -> (&'static str, Tone) {
        match self {
            Self::Clean => GOOD,
            Self::Degraded => WARNING,
            Self::Critical => BAD,
        }
    }
}

impl Signal for Level {
    fn signal(self) -> (&'static str, Tone) {
        match self {
            Self::L0 | Self::L1 => BAD,
            Self::L2 => WARNING,
            Self::L3 => ("·", Tone::Muted),
        }
    }
}

pub struct Theme {
    pub name: String,
    styles: [Style; KEYS.len()],
}

impl Theme {
    /// A built-in theme, or a file that changes part of one.
    pub fn load(choice: Option<&str>) -> Result<Self> {
        let no_colour = std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty());
        let name = choice.unwrap_or(if no_colour { "mono" } else { "default" });
        if let Some(theme) = Self::built_in(name) {
            return theme;
        }
        let source = std::fs::read_to_string(name).map_err(|error| {
            eyre!("the theme {} is not default, dark, light or mono, nor a file: {error}", quoted(name))
        })?;
        Self::parse(name, &source).wrap_err_with(|| format!("cannot use the theme {name}"))
    }

    /// The built-in theme after this one.
    pub fn next(&self) -> Result<Self> {
        let after = BUILT_IN.iter().position(|(name, _)| *name == self.name).map_or(0, |at| at + 1);
        let (name, source) = BUILT_IN[after % BUILT_IN.len()];
        Self::parse(name, source)
    }

    pub fn style(&self, tone: Tone) -> Style {
        self.styles[tone as usize]
    }

    fn built_in(name: &str) -> Option<Result<Self>> {
        BUILT_IN.iter().find(|(known, _)| *known == name).map(|(_, source)| Self::parse(name, source))
    }

    fn parse(name: &str, source: &str) -> Result<Self> {
        let mut entries: BTreeMap<String, String> = toml::from_str(source)?;
        let base = entries.remove("base").unwrap_or_else(|| "default".into());
        let mut styles = match name {
            "default" => Default::default(),
            _ => {
                Self::built_in(&base)
                    .ok_or_else(|| eyre!("base must be default, dark, light or mono"))??
                    .styles
            }
        };
        for (key, words) in entries {
            let Some(at) = KEYS.iter().position(|known| *known == key) else {
                bail!("{} is not a part of a theme{}", quoted(&key), did_you_mean(&key, KEYS));
            };
            styles[at] = parse_style(&words).wrap_err(key)?;
        }
        Ok(Self { name: name.into(), styles })
    }
}

/// `red on 236 bold`
fn parse_style(words: &str) -> Result<Style> {
    let colour = |word: &str| {
        let problem = "is not a colour: use a name such as red, a number up to 255, or #rrggbb";
        word.parse::<Color>().map_err(|_| eyre!("{} {problem}", quoted(word)))
    };
    let mut style = Style::new();
    let mut words = words.split_whitespace();
    while let Some(word) = words.next() {
        style = match word {
            "bold" => style.add_modifier(Modifier::BOLD),
            "dim" => style.add_modifier(Modifier::DIM),
            "italic" => style.add_modifier(Modifier::ITALIC),
            "underline" => style.add_modifier(Modifier::UNDERLINED),
            "reverse" => style.add_modifier(Modifier::REVERSED),
            "on" => style.bg(colour(words.next().unwrap_or_default())?),
            _ => style.fg(colour(word)?),
        };
    }
    Ok(style)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn built_in_themes_set_every_key() {
        for (name, source) in BUILT_IN {
            Theme::parse(name, source).unwrap();
            assert_eq!(toml::from_str::<BTreeMap<String, String>>(source).unwrap().len(), KEYS.len());
        }
        assert_eq!(KEYS[Tone::Chart as usize], "chart");
    }

    /// Relative luminance, as WCAG defines it, of a colour of xterm's cube or its greys.
    fn luminance(colour: Option<Color>) -> f64 {
        let Some(Color::Indexed(index @ 16..)) = colour else { panic!("{colour:?} depends on the terminal") };
        let step = |at: u8| if at == 0 { 0 } else { 55 + 40 * at };
        let levels = match index - 16 {
            cube @ ..216 => [cube / 36, cube / 6 % 6, cube % 6].map(step),
            grey => [8 + 10 * (grey - 216); 3],
        };
        let linear = |level: u8| match f64::from(level) / 255.0 {
            low @ ..0.04045 => low / 12.92,
            level => ((level + 0.055) / 1.055).powf(2.4),
        };
        0.2126 * linear(levels[0]) + 0.7152 * linear(levels[1]) + 0.0722 * linear(levels[2])
    }

    #[test]
    fn text_stands_out_from_whatever_is_behind_it() {
        use Tone::*;
        for name in ["dark", "light"] {
            let theme = Theme::load(Some(name)).unwrap();
            let on_cursor = [Text, Strong, Accent, Mark, Good, Warning, Bad, Offending, Changed];
            let pairs =
                on_cursor.into_iter().flat_map(|tone| [(tone, Text), (tone, Cursor), (tone, IdleCursor)]);
            for (ink, paper) in pairs.chain([(Muted, Text), (Tab, Tab), (Input, Input)]) {
                let [one, other] =
                    [theme.style(ink).fg, theme.style(paper).bg].map(|each| luminance(each) + 0.05);
                let contrast = (one / other).max(other / one);
                assert!(contrast >= 4.5, "{name}: {ink:?} on {paper:?} has {contrast:.1}");
            }
        }
    }

    #[test]
    fn a_file_changes_part_of_its_base() {
        let theme = Theme::parse("mine", "base = 'dark'\nbad = '#ff0000 on blue bold'").unwrap();
        assert_eq!(theme.style(Tone::Bad), Style::new().fg(Color::Rgb(255, 0, 0)).bg(Color::Blue).bold());
        assert_eq!(theme.style(Tone::Good), Style::new().fg(Color::Indexed(114)));
        let error = Theme::parse("mine", "curser = 'red'").err().unwrap();
        assert_eq!(error.to_string(), "\"curser\" is not a part of a theme. Did you mean \"cursor\"?");
    }
}
