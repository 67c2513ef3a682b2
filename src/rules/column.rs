//! Reading a cell's text as its column's type.

use std::borrow::Cow;

use crate::expectations::{Case, ColumnSpec};
use crate::model::number::{from_decimal_comma, parse_boolean, parse_decimal, parse_integer};
use crate::model::text::{MASK, quoted};
use crate::model::{ColumnType, Date, Timestamp, Value, Zone};

const MINUS: [char; 2] = ['-', '−'];

#[derive(Clone, Debug, Default)]
pub struct Column {
    pub name: String,
    pub kind: ColumnType,
    pub is_key: bool,
    pub sensitive: bool,
    pub case: Option<Case>,
    /// The `enum` and `regex` rules that say what its values look like.
    pub(super) form_rules: Vec<super::RuleId>,
    /// The rules that always apply, and read this column alone.
    pub(super) value_rules: Vec<super::RuleId>,
    nulls: Vec<String>,
    format: Option<Format>,
    decimal_comma: bool,
    zone: Zone,
    /// Nothing but the type is set, so reading needs no preparation.
    plain: bool,
}

#[derive(Clone, Debug)]
enum Format {
    Time(String),
    /// `$#,###` or `# kg`: the text around the digits, and whether commas group them.
    Number {
        prefix: String,
        suffix: String,
        grouped: bool,
        negative: Negative,
    },
}

/// How a number may say that it is below zero, besides by a leading minus.
#[derive(Clone, Copy, Debug)]
enum Negative {
    Leading,
    Trailing,
    Brackets,
}

impl Negative {
    /// The way in which a value or a format is marked, by what stands before and after its digits.
    fn of(text: &str, is_digit: fn(char) -> bool) -> Self {
        let mut around = text.split(is_digit);
        match (around.next().unwrap_or_default(), around.next_back().unwrap_or_default()) {
            (before, after) if before.contains('(') && after.contains(')') => Self::Brackets,
            (_, after) if Self::without_trailing(after).is_some() => Self::Trailing,
            _ => Self::Leading,
        }
    }

    /// The dash of `12,-` stands for no cents, and is not a sign.
    fn without_trailing(text: &str) -> Option<&str> {
        text.strip_suffix(MINUS).map(str::trim_end).filter(|rest| !rest.ends_with([',', '.']))
    }

    /// The text without its mark, if it has one.
    fn strip(self, text: &str) -> Option<Cow<'_, str>> {
        let unmarked = match self {
            Self::Leading => None,
            Self::Trailing => Self::without_trailing(text).map(Into::into),
            Self::Brackets => text.split_once('(').and_then(|(before, rest)| {
                rest.rsplit_once(')').map(|(inside, after)| [before, inside, after].concat().into())
            }),
        };
        unmarked.or_else(|| text.strip_prefix(MINUS).map(Into::into))
    }
}

impl Column {
    pub(super) fn new(
        name: &str,
        kind: ColumnType,
        spec: &ColumnSpec,
        decimal_comma: bool,
        zone: &Zone,
    ) -> Result<Self, &'static str> {
        if spec.case.is_some() && kind != ColumnType::Text {
            return Err("\"case\" is for text columns");
        }
        let decimal_comma = decimal_comma && kind.is_number();
        Ok(Self {
            name: name.to_owned(),
            kind,
            is_key: false,
            sensitive: spec.sensitive,
            case: spec.case,
            form_rules: Vec::new(),
            value_rules: Vec::new(),
            nulls: spec.nulls.iter().map(|null| null.text.clone()).collect(),
            format: spec
                .format
                .as_deref()
                .map(|format| Format::parse(format, kind, decimal_comma))
                .transpose()?,
            decimal_comma,
            zone: zone.clone(),
            plain: spec.nulls.is_empty() && spec.format.is_none() && spec.case.is_none() && !decimal_comma,
        })
    }

    /// Whether it reads values in the form in which `export` writes them, and in no other.
    pub fn is_plain(&self) -> bool {
        self.plain
    }

    /// Whether a value of this column is always its text, unchanged.
    #[inline]
    pub fn is_verbatim(&self) -> bool {
        self.plain && self.kind == ColumnType::Text
    }

    /// Whether the stored form of `value`, which was read from `text`, surely spells it the same.
    #[inline(always)]
    pub fn stores_as_written(&self, value: &Value, text: &str) -> bool {
        match value {
            Value::Text(own) => own == text,
            _ if !self.plain => false,
            Value::Integer(_) => !text.starts_with('0') && text.bytes().all(|byte| byte.is_ascii_digit()),
            Value::Date(_) => text.len() == 10,
            Value::Timestamp(_) => {
                self.zone.is_utc()
                    && matches!(text.as_bytes().get(10..), Some([b' ', _, _, b':', _, _, b':', _, _]))
            }
            _ => false,
        }
    }

    /// `None` when the text is not of this column's type.
    pub fn read<'a>(&self, text: &'a str) -> Option<Value<'a>> {
        self.read_with(text, |value| value)
    }

    /// `take` is compiled once for each type, so the value never has to be asked what it is.
    #[inline(always)]
    pub(super) fn read_with<'a, T>(&self, text: &'a str, take: impl FnOnce(Value<'a>) -> T) -> Option<T> {
        match self.kind {
            _ if text.is_empty() => Some(take(Value::Null)),
            _ if !self.plain => self.read_declared(text).map(take),
            _ => self.parse(text, take),
        }
    }

    #[inline(always)]
    fn parse<'a, T>(&self, text: &'a str, take: impl FnOnce(Value<'a>) -> T) -> Option<T> {
        Some(match self.kind {
            ColumnType::Text => take(Value::Text(Cow::Borrowed(text))),
            ColumnType::Integer => take(Value::Integer(parse_integer(text)?)),
            ColumnType::Decimal => take(Value::Decimal(parse_decimal(text)?)),
            ColumnType::Boolean => take(Value::Boolean(parse_boolean(text)?)),
            ColumnType::Date => take(Value::Date(Date::parse(text)?)),
            ColumnType::Timestamp => take(Value::Timestamp(Timestamp::parse(text, &self.zone)?)),
        })
    }

    /// Reads a value as `export` writes it, whatever form the feed uses.
    pub fn read_canonical(&self, text: &str) -> Option<Value<'static>> {
        self.parse(&self.fold(text), Value::into_owned)
    }

    #[inline(never)]
    fn read_declared<'a>(&self, text: &'a str) -> Option<Value<'a>> {
        if self.nulls.iter().any(|null| null == text) {
            return Some(Value::Null);
        }
        match (self.kind, &self.format) {
            (ColumnType::Text, _) => Some(Value::Text(self.fold(text))),
            (ColumnType::Date, Some(Format::Time(format))) => {
                Date::parse_as(format, text).map(Value::Date).or_else(|| self.read_canonical(text))
            }
            (_, Some(Format::Time(format))) => Timestamp::parse_as(format, text, &self.zone)
                .map(Value::Timestamp)
                .or_else(|| self.read_canonical(text)),
            (_, Some(Format::Number { prefix, suffix, grouped, negative })) => {
                let unmarked = negative.strip(text);
                let (sign, rest) = unmarked.as_deref().map_or(("", text), |rest| ("-", rest));
                let rest = rest.strip_prefix(prefix).unwrap_or(rest);
                let digits = format!("{sign}{}", rest.strip_suffix(suffix).unwrap_or(rest).trim());
                self.read_number(&digits, *grouped)
            }
            (_, None) => self.read_number(text, false),
        }
    }

    fn read_number(&self, text: &str, grouped: bool) -> Option<Value<'static>> {
        if self.decimal_comma {
            self.read_canonical(&from_decimal_comma(text)?)
        } else if grouped {
            let swap = |mark| {
                if mark == ',' {
                    '.'
                } else if mark == '.' {
                    ','
                } else {
                    mark
                }
            };
            self.read_canonical(&from_decimal_comma(&text.chars().map(swap).collect::<String>())?)
        } else {
            self.read_canonical(text)
        }
    }

    fn fold<'a>(&self, text: &'a str) -> Cow<'a, str> {
        match self.case {
            Some(Case::Upper) => text.to_uppercase().into(),
            Some(Case::Lower) => text.to_lowercase().into(),
            None => text.into(),
        }
    }

    /// Text that this column reads back as `value`.
    pub fn write(&self, value: &Value) -> String {
        let text = value.to_string();
        if self.decimal_comma && value.as_decimal().is_some() { text.replace('.', ",") } else { text }
    }

    /// A value of this column inside a sentence.
    pub fn show(&self, text: &str) -> String {
        if self.sensitive { MASK.into() } else { quoted(text) }
    }

    /// The setting that would read `text`, where it looks like a value in another notation.
    pub(super) fn setting_for(&self, text: &str) -> Option<&'static str> {
        let has_digit = text.bytes().any(|byte| byte.is_ascii_digit());
        let has_comma_decimal =
            from_decimal_comma(text).is_some_and(|number| parse_decimal(&number).is_some());
        let is_iso = text.as_bytes().get(4) == Some(&b'-');
        match self.kind {
            _ if ["na", "n/a", "null", "none", "nan", "-", "\\n"].contains(&text.to_lowercase().as_str()) => {
                Some("if it means empty, list it in the column's \"nulls\"")
            }
            // A spreadsheet's error, such as #DIV/0!
            _ if text.starts_with('#') && text.ends_with('!') => None,
            kind if kind.is_time() && has_digit && !is_iso => {
                Some("the column's \"format\" reads other notations, such as \"%d/%m/%Y\"")
            }
            kind if !kind.is_number() || !has_digit || parse_decimal(text).is_some() => None,
            _ if self.decimal_comma && parse_decimal(&text.replace(',', ".")).is_some() => None,
            _ if text.contains(',') && has_comma_decimal && !self.decimal_comma => Some(
                "set \"input.decimal_comma\" for a decimal comma, or the column's \"format\" to \"#,###\" for thousands",
            ),
            _ if text.parse::<f64>().is_ok() => Some("it has too many digits, and is never rounded"),
            _ => Some(match Negative::of(text, |each| each.is_ascii_digit()) {
                Negative::Brackets => "if brackets mean below zero, set the column's \"format\" to \"(#)\"",
                Negative::Trailing => "if that is a minus sign, set the column's \"format\" to \"#-\"",
                Negative::Leading => {
                    "the column's \"format\" reads units and signs, such as \"# kg\" or \"$#,###\""
                }
            }),
        }
    }
}

impl Format {
    fn parse(format: &str, kind: ColumnType, decimal_comma: bool) -> Result<Self, &'static str> {
        if kind.is_time() {
            let sample = jiff::Timestamp::UNIX_EPOCH.to_zoned_datetime(jiff::tz::TimeZone::UTC);
            let usable = format.contains('%') && jiff::fmt::strtime::format(format, &sample).is_ok();
            return usable
                .then(|| Self::Time(format.into()))
                .ok_or("expected a format such as \"%d/%m/%Y %H:%M\"");
        }
        if !kind.is_number() {
            return Err("\"format\" is for number, date and timestamp columns");
        }
        // In a spreadsheet's `#;(#)`, the second part says all that the first does.
        let format = format.split(';').nth(1).unwrap_or(format).trim();
        let negative = Negative::of(format, |each| matches!(each, '#' | '0'));
        let format = negative.strip(format).unwrap_or(format.into());
        let digits = format.find(['#', '0']).zip(format.rfind(['#', '0']));
        let (first, last) =
            digits.ok_or("expected a format such as \"# kg\" or \"$#,###\", with # for the digits")?;
        // `#,##` and `#.###,##` have a decimal comma; `#,###` may be either, and `#,###.##` has none.
        let marks: String = format[first..last].matches([',', '.']).collect();
        let last_group = format[first..=last].rsplit(',').next().unwrap_or_default();
        if !decimal_comma && marks.ends_with(',') && (marks.contains('.') || last_group.len() != 3) {
            return Err("this format has a decimal comma; set \"input.decimal_comma\" to read such numbers");
        }
        if decimal_comma && marks.ends_with(",.") {
            return Err("this format has a decimal point, but \"input.decimal_comma\" is set");
        }
        Ok(Self::Number {
            prefix: format[..first].trim().into(),
            suffix: format[last + 1..].trim().into(),
            grouped: format[first..last].contains(','),
            negative,
        })
    }
}
