//! A row's values as text, in one allocation.

use std::fmt;

use serde::de::{DeserializeSeed, Deserializer, SeqAccess, Visitor};
use serde::{Deserialize, Serialize, Serializer};

/// Set in the end of a field that is `None`.
const LACKED: u32 = 1 << 31;

/// In the order of the dataset's columns. `None`, or past the end, is a column that the row's drop lacked.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Fields {
    text: String,
    ends: Vec<u32>,
}

impl Fields {
    pub fn with_capacity(fields: usize, bytes: usize) -> Self {
        Self { text: String::with_capacity(bytes), ends: Vec::with_capacity(fields) }
    }

    #[inline]
    pub fn push(&mut self, field: Option<&str>) {
        self.text.push_str(field.unwrap_or_default());
        self.ends.push(self.text.len() as u32 | if field.is_none() { LACKED } else { 0 });
    }

    #[inline]
    pub fn get(&self, column: usize) -> Option<&str> {
        let end = *self.ends.get(column).filter(|&end| end & LACKED == 0)?;
        let start = column.checked_sub(1).map_or(0, |before| self.ends[before] & !LACKED);
        Some(&self.text[start as usize..end as usize])
    }

    pub fn iter(&self) -> impl Iterator<Item = Option<&str>> {
        (0..self.ends.len()).map(|column| self.get(column))
    }

    pub fn set(&mut self, column: usize, text: &str) {
        let count = self.ends.len().max(column + 1);
        let mut changed = Self::with_capacity(count, self.text.len() + text.len());
        (0..count).for_each(|at| changed.push(if at == column { Some(text) } else { self.get(at) }));
        *self = changed;
    }
}

impl<T: AsRef<str>> FromIterator<Option<T>> for Fields {
    fn from_iter<I: IntoIterator<Item = Option<T>>>(texts: I) -> Self {
        let mut fields = Self::default();
        texts.into_iter().for_each(|text| fields.push(text.as_ref().map(T::as_ref)));
        fields
    }
}

impl fmt::Debug for Fields {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.debug_list().entries(self.iter()).finish()
    }
}

impl Serialize for Fields {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.iter())
    }
}

impl<'de> Deserialize<'de> for Fields {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut fields = Self::with_capacity(16, 128);
        deserializer.deserialize_seq(Appender(&mut fields))?;
        Ok(fields)
    }
}

/// Reads a list of texts and nulls without a `String` for each.
struct Appender<'a>(&'a mut Fields);

impl<'de> DeserializeSeed<'de> for Appender<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_option(self)
    }
}

impl<'de> Visitor<'de> for Appender<'_> {
    type Value = ();

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("a list of texts and nulls")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<(), A::Error> {
        while list.next_element_seed(Appender(self.0))?.is_some() {}
        Ok(())
    }

    fn visit_some<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_str(self)
    }

    fn visit_none<E>(self) -> Result<(), E> {
        self.0.push(None);
        Ok(())
    }

    fn visit_str<E>(self, text: &str) -> Result<(), E> {
        self.0.push(Some(text));
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_empty_field_and_a_lacked_one_stay_apart() {
        let mut fields: Fields = serde_json::from_str(r#"["문\"", null, ""]"#).unwrap();
        fields.set(4, "last");
        fields.set(0, "longer than it was\n");
        assert_eq!(
            serde_json::to_string(&fields).unwrap(),
            r#"["longer than it was\n",null,"",null,"last"]"#
        );
        assert_eq!(fields.get(5), None);
        assert!(serde_json::from_str::<Fields>(r#"[["nested"]]"#).is_err());
    }
}
