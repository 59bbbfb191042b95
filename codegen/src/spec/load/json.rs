//! JSON text to a tree: [`parse`].

use std::fmt;
use std::rc::Rc;

use serde::de::{DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Visitor};

use super::fault::{Cause, Fault, Limit};
use super::tree::{Builder, Json};

/// With `arbitrary_precision`, serde_json gives a number's digits as a map with this one key.
const NUMBER_KEY: &str = "$serde_json::private::Number";

pub(super) fn parse(text: &str, builder: &mut Builder) -> Result<Json, Fault> {
    let mut deserializer = serde_json::Deserializer::from_str(text);
    // The builder has the depth limit.
    deserializer.disable_recursion_limit();
    let mut reader = Reader {
        builder,
        exceeded: None,
    };
    let root = reader.deserialize(&mut deserializer);
    root.and_then(|root| deserializer.end().map(|()| root))
        .map_err(|error| {
            let message = error.to_string();
            let detail = message
                .split(" at line ")
                .next()
                .unwrap_or_default()
                .to_owned();
            let earlier_lines = text
                .split_inclusive('\n')
                .take(error.line().saturating_sub(1));
            Fault {
                cause: reader.exceeded.map_or(
                    Cause::Syntax {
                        language: "JSON",
                        detail,
                    },
                    Cause::Limit,
                ),
                offset: Some(
                    (earlier_lines.map(str::len).sum::<usize>() + error.column()).saturating_sub(1),
                ),
            }
        })
}

struct Reader<'a> {
    builder: &'a mut Builder,
    exceeded: Option<Limit>,
}

impl Reader<'_> {
    fn build<E: Error>(
        &mut self,
        step: impl FnOnce(&mut Builder) -> Result<(), Limit>,
    ) -> Result<(), E> {
        step(self.builder).map_err(|limit| {
            self.exceeded = Some(limit);
            E::custom("past a limit")
        })
    }
}

impl<'de> DeserializeSeed<'de> for &mut Reader<'_> {
    type Value = Json;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Json, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for &mut Reader<'_> {
    type Value = Json;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON value")
    }

    fn visit_unit<E>(self) -> Result<Json, E> {
        Ok(Json::Null)
    }

    fn visit_bool<E>(self, flag: bool) -> Result<Json, E> {
        Ok(Json::Bool(flag))
    }

    fn visit_u64<E>(self, number: u64) -> Result<Json, E> {
        Ok(Json::Number(number.to_string().into()))
    }

    fn visit_i64<E>(self, number: i64) -> Result<Json, E> {
        Ok(Json::Number(number.to_string().into()))
    }

    fn visit_str<E>(self, text: &str) -> Result<Json, E> {
        Ok(Json::String(self.builder.text(text)))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Json, A::Error> {
        self.build(Builder::open_array)?;
        while let Some(item) = items.next_element_seed(&mut *self)? {
            self.build(|builder| builder.item(item))?;
        }
        Ok(self.builder.close_array())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<Json, A::Error> {
        let mut next = members.next_key_seed(Key(self.builder))?;
        if next.as_deref() == Some(NUMBER_KEY) {
            return members.next_value_seed(Key(self.builder)).map(Json::Number);
        }
        self.build(Builder::open_object)?;
        while let Some(key) = next {
            let value = members.next_value_seed(&mut *self)?;
            self.build(|builder| builder.member(key, value))?;
            next = members.next_key_seed(Key(self.builder))?;
        }
        Ok(self.builder.close_object(&[]))
    }
}

struct Key<'a>(&'a mut Builder);

impl<'de> DeserializeSeed<'de> for Key<'_> {
    type Value = Rc<str>;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Rc<str>, D::Error> {
        deserializer.deserialize_str(self)
    }
}

impl Visitor<'_> for Key<'_> {
    type Value = Rc<str>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string")
    }

    fn visit_str<E>(self, text: &str) -> Result<Rc<str>, E> {
        Ok(self.0.text(text))
    }
}
