//! Dates and instants, years 1 to 9999. The host's time zone never matters.

use std::fmt;

use jiff::civil;
use jiff::fmt::strtime::BrokenDownTime;
use jiff::tz::{Offset, TimeZone};
use serde::{Deserialize, Serialize};

pub const SECOND: i64 = 1_000_000;
pub const HOUR: i64 = 3600 * SECOND;
pub const DAY: i64 = 24 * HOUR;

const EPOCH: civil::Date = civil::date(1970, 1, 1);
/// Days from 1 March of the year 0.
const EPOCH_FROM_MARCH: i32 = 719_468;
const FIRST_DAY: i64 = -719_162;
const LAST_DAY: i64 = 2_932_896;

/// Days since 1970-01-01.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Date(pub i32);

/// Microseconds since 1970-01-01 UTC.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Timestamp(pub i64);

/// The zone of timestamps that carry none.
#[derive(Clone, Debug, Default)]
pub struct Zone(Option<TimeZone>);

impl Zone {
    pub const UTC: Self = Self(None);

    /// An IANA name such as `Asia/Seoul`, or an offset such as `+09:00`.
    pub fn named(name: &str) -> Option<Self> {
        match parse_offset(name.as_bytes()) {
            Some(0) => Some(Self::UTC),
            Some(seconds) => Some(Self(Some(TimeZone::fixed(Offset::from_seconds(seconds as i32).ok()?)))),
            None => TimeZone::get(name).ok().map(|zone| Self(Some(zone))),
        }
    }

    pub fn is_utc(&self) -> bool {
        self.0.is_none()
    }

    /// The wall clock in this zone at `instant`, as microseconds since 1970.
    pub fn wall_clock(&self, instant: Timestamp) -> i64 {
        let zoned = self.0.as_ref().zip(jiff::Timestamp::from_microsecond(instant.0).ok());
        instant.0 + zoned.map_or(0, |(zone, at)| i64::from(zone.to_offset(at).seconds()) * SECOND)
    }

    /// The instant at which this zone's wall clock reads `wall`; of a repeated hour, the first.
    #[inline(always)]
    pub fn instant(&self, wall: i64) -> Option<Timestamp> {
        self.0.as_ref().map_or_else(|| Timestamp::checked(wall), |zone| Self::instant_in(zone, wall))
    }

    fn instant_in(zone: &TimeZone, wall: i64) -> Option<Timestamp> {
        let civil = Offset::UTC.to_datetime(jiff::Timestamp::from_microsecond(wall).ok()?);
        Timestamp::checked(zone.to_timestamp(civil).ok()?.as_microsecond())
    }
}

impl Date {
    // These two run for every row, so they count days directly, in years that start in March.
    #[inline(always)]
    pub fn from_parts(year: i16, month: i8, day: i8) -> Option<Self> {
        let is_plain = (1..=9999).contains(&year) && (1..=12).contains(&month) && (1..=28).contains(&day);
        if !is_plain && (year < 1 || civil::Date::new(year, month, day).is_err()) {
            return None;
        }
        let (year, month) = (year as u32 - u32::from(month < 3), (month as u32 + 9) % 12);
        let days = year * 365 + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5 + day as u32 - 1;
        Some(Self(days as i32 - EPOCH_FROM_MARCH))
    }

    #[inline]
    fn parts(self) -> [u32; 3] {
        let quarters = 4 * (self.0 + EPOCH_FROM_MARCH) as u32 + 3;
        let (century, quarters) = (quarters / 146_097, (quarters % 146_097) | 3);
        let (year, day) = (100 * century + quarters / 1461, quarters % 1461 / 4);
        let month = (5 * day + 2) / 153;
        [year + u32::from(month >= 10), (month + 2) % 12 + 1, day - (153 * month + 2) / 5 + 1]
    }

    pub fn civil(self) -> civil::Date {
        EPOCH.saturating_add(jiff::SignedDuration::from_hours(i64::from(self.0) * 24))
    }

    /// Reads `2026-12-01`, also with the time of midnight that spreadsheets add.
    pub fn parse(text: &str) -> Option<Self> {
        let (date, rest) = parse_date(text.as_bytes())?;
        matches!(parse_clock(rest), Some((0, [] | [b'Z']))).then_some(date)
    }

    /// Reads by a `strptime` format.
    pub fn parse_as(format: &str, text: &str) -> Option<Self> {
        let date = parse_parts(format, text)?.to_date().ok()?;
        Self::from_parts(date.year(), date.month(), date.day())
    }

    pub fn midnight(self) -> i64 {
        i64::from(self.0) * DAY
    }

    #[inline]
    pub fn write_iso(self, out: &mut Vec<u8>) {
        let [year, month, day] = self.parts();
        let [[c1, c2], [y1, y2], [m1, m2], [d1, d2]] = [year / 100, year % 100, month, day].map(two_digits);
        out.extend_from_slice(&[c1, c2, y1, y2, b'-', m1, m2, b'-', d1, d2]);
    }
}

impl Timestamp {
    pub fn now() -> Self {
        Self(jiff::Timestamp::now().as_second() * SECOND)
    }

    #[inline]
    pub fn checked(micros: i64) -> Option<Self> {
        (FIRST_DAY * DAY..(LAST_DAY + 1) * DAY).contains(&micros).then_some(Self(micros))
    }

    /// Reads ISO 8601 with `T` or a space. The time, its seconds and the offset are optional.
    #[inline(always)]
    pub fn parse(text: &str, zone: &Zone) -> Option<Self> {
        let (date, rest) = parse_date(text.as_bytes())?;
        let (clock, rest) = parse_clock(rest)?;
        let wall = date.midnight() + clock;
        match rest {
            [] => zone.instant(wall),
            offset => Self::checked(wall - parse_offset(offset.trim_ascii_start())? * SECOND),
        }
    }

    /// Reads by a `strptime` format.
    pub fn parse_as(format: &str, text: &str, zone: &Zone) -> Option<Self> {
        let parts = parse_parts(format, text)?;
        let (instant, zone) = match parts.to_timestamp() {
            Ok(instant) => (instant, &Zone::UTC),
            Err(_) => (Offset::UTC.to_timestamp(parts.to_datetime().ok()?).ok()?, zone),
        };
        zone.instant(instant.as_microsecond()).filter(|_| instant.subsec_nanosecond() % 1000 == 0)
    }

    pub fn date(self) -> Date {
        Date(self.0.div_euclid(DAY) as i32)
    }

    /// `2026-12-01 08:15`, in UTC.
    pub fn minute(self) -> String {
        self.to_string()[..16].replace('T', " ")
    }

    pub fn seconds_since(self, earlier: Self) -> i64 {
        (self.0 - earlier.0) / SECOND
    }

    /// Writes `2026-12-01T08:15:00Z`.
    pub fn write_iso(self, out: &mut Vec<u8>) {
        let space = out.len() + 10;
        self.write_sql(out);
        out[space] = b'T';
        out.push(b'Z');
    }

    /// Writes `2026-12-01 08:15:00` in UTC: it sorts as text, and SQL's date functions read it.
    pub fn write_sql(self, out: &mut Vec<u8>) {
        self.date().write_iso(out);
        let (seconds, micros) = ((self.0.rem_euclid(DAY) / SECOND) as u32, self.0.rem_euclid(SECOND));
        let [[h1, h2], [m1, m2], [s1, s2]] =
            [seconds / 3600, seconds / 60 % 60, seconds % 60].map(two_digits);
        out.extend_from_slice(&[b' ', h1, h2, b':', m1, m2, b':', s1, s2]);
        if micros != 0 {
            out.extend_from_slice(format!(".{micros:06}").trim_end_matches('0').as_bytes());
        }
    }
}

fn parse_parts(format: &str, text: &str) -> Option<BrokenDownTime> {
    let parts = jiff::fmt::strtime::parse(format, text).ok()?;
    // `%Y` would take the `24` of `03/04/24` for the year 24.
    parts.year().is_none_or(|year| year >= 1000 || text.contains(&format!("{year:04}"))).then_some(parts)
}

impl fmt::Display for Date {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.civil().fmt(f)
    }
}

/// RFC 3339, in UTC.
impl fmt::Display for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut text = Vec::with_capacity(28);
        self.write_iso(&mut text);
        f.write_str(&String::from_utf8_lossy(&text))
    }
}

impl From<Timestamp> for String {
    fn from(instant: Timestamp) -> Self {
        instant.to_string()
    }
}

impl std::str::FromStr for Timestamp {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Self::parse(text, &Zone::UTC).ok_or_else(|| "expected a time such as 2026-12-01T08:15:00Z".into())
    }
}

impl TryFrom<String> for Timestamp {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

#[inline]
fn two_digits(number: u32) -> [u8; 2] {
    [b'0' + (number / 10) as u8, b'0' + (number % 10) as u8]
}

#[inline]
fn pair(tens: u8, ones: u8, below: i64) -> Option<i64> {
    let (tens, ones) = (tens.wrapping_sub(b'0'), ones.wrapping_sub(b'0'));
    let number = i64::from(tens) * 10 + i64::from(ones);
    (tens < 10 && ones < 10 && number < below).then_some(number)
}

#[inline(always)]
fn parse_date(text: &[u8]) -> Option<(Date, &[u8])> {
    let &[c1, c2, y1, y2, b'-', m1, m2, b'-', d1, d2, ref rest @ ..] = text else { return None };
    let year = pair(c1, c2, 100)? * 100 + pair(y1, y2, 100)?;
    Some((Date::from_parts(year as i16, pair(m1, m2, 13)? as i8, pair(d1, d2, 32)? as i8)?, rest))
}

/// Microseconds since midnight, and the text that follows them.
#[inline(always)]
fn parse_clock(text: &[u8]) -> Option<(i64, &[u8])> {
    let (hour, m1, m2, rest) = match *text {
        [] => return Some((0, text)),
        [b'T' | b't' | b' ', h1, h2, b':', m1, m2, ref rest @ ..] => (pair(h1, h2, 24)?, m1, m2, rest),
        [b' ', h, b':', m1, m2, ref rest @ ..] => (pair(b'0', h, 24)?, m1, m2, rest),
        _ => return None,
    };
    let clock = hour * HOUR + pair(m1, m2, 60)? * 60 * SECOND;
    let &[b':', s1, s2, ref rest @ ..] = rest else { return Some((clock, rest)) };
    let clock = clock + pair(s1, s2, 60)? * SECOND;
    let [b'.' | b',', rest @ ..] = rest else { return Some((clock, rest)) };
    let (digits, rest) = rest.split_at(rest.iter().take_while(|byte| byte.is_ascii_digit()).count());
    if digits.is_empty() || digits.iter().skip(6).any(|&digit| digit != b'0') {
        return None;
    }
    let micros = (0..6).fold(0, |sum, place| sum * 10 + digits.get(place).map_or(0, |d| i64::from(d - b'0')));
    Some((clock + micros, rest))
}

/// Seconds east of UTC.
fn parse_offset(text: &[u8]) -> Option<i64> {
    let (sign, rest) = match text {
        b"Z" | b"z" | b"UTC" => return Some(0),
        [b'+', rest @ ..] => (1, rest),
        [b'-', rest @ ..] => (-1, rest),
        _ => return None,
    };
    let (hours, minutes) = match *rest {
        [h1, h2] => (pair(h1, h2, 24)?, 0),
        [h1, h2, m1, m2] | [h1, h2, b':', m1, m2] => (pair(h1, h2, 24)?, pair(m1, m2, 60)?),
        _ => return None,
    };
    Some(sign * (hours * 3600 + minutes * 60))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn day_counts_agree_with_the_calendar() {
        for date in (FIRST_DAY..=LAST_DAY).step_by(13).chain(10_000..12_000).map(|day| Date(day as i32)) {
            let (year, month, day) = (date.civil().year(), date.civil().month(), date.civil().day());
            assert_eq!(date.parts(), [year as u32, month as u32, day as u32]);
            assert_eq!(Date::from_parts(year, month, day), Some(date));
        }
    }

    #[test]
    fn timestamps() {
        let seoul = Zone::named("Asia/Seoul").unwrap();
        let cases = [
            ("2026-12-01 08:15", Some("2026-11-30T23:15:00Z")),
            ("2026-12-01T08:15:00+01:00", Some("2026-12-01T07:15:00Z")),
            ("2026-12-01T08:15:00.250Z", Some("2026-12-01T08:15:00.25Z")),
            ("2026-12-01T08:15:00.123456000Z", Some("2026-12-01T08:15:00.123456Z")),
            ("2026-12-01T08:15:00.1234567Z", None),
            ("9999-12-31 23:59:59Z", Some("9999-12-31T23:59:59Z")),
            ("0001-01-01 00:00:00Z", Some("0001-01-01T00:00:00Z")),
            ("2026-02-29 10:00:00", None),
            ("2026-12-01 24:00:00", None),
            ("03/04/2024", None),
        ];
        for (text, expected) in cases {
            assert_eq!(Timestamp::parse(text, &seoul).map(String::from).as_deref(), expected, "{text}");
        }
    }

    #[test]
    fn a_date_never_drops_a_time() {
        assert_eq!(Date::parse("1970-01-02 00:00:00"), Some(Date(1)));
        assert_eq!(Date::parse("1970-01-02 00:00:01"), None);
        assert_eq!(Date::parse_as("%d/%m/%Y", "03/04/2024"), Date::parse("2024-04-03"));
        assert_eq!(Date::parse_as("%d/%m/%Y", "03/04/24"), None);
        assert_eq!(Timestamp::parse_as("%d/%m/%Y %H", "03/04/24 08", &Zone::UTC), None);
    }
}
