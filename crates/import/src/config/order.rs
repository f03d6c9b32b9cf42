//! The order in which an object's keys were written. A `Value` sorts them, but a template that loops
//! over a variable, or prints it, must not. So an object whose order would be lost carries a list.

use std::fmt;
use std::sync::Arc;

use minijinja::value::{Enumerator, Object, ObjectRepr};
use serde::de::{MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value};

const ORDER: &str = "\0order";

/// A value whose objects list their keys.
pub(super) struct InOrder(pub Value);

impl<'de> Deserialize<'de> for InOrder {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_any(Reader).map(Self)
    }
}

struct Reader;

macro_rules! scalars {
    ($($method:ident: $kind:ty),*) => {
        $(fn $method<E>(self, value: $kind) -> Result<Value, E> {
            Ok(value.into())
        })*
    };
}

impl<'de> Visitor<'de> for Reader {
    type Value = Value;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("any JSON value")
    }

    scalars!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_f64: f64, visit_str: &str);

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_none<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Value, A::Error> {
        std::iter::from_fn(|| items.next_element().transpose())
            .map(|it| it.map(|InOrder(it)| it))
            .collect()
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Value, A::Error> {
        let (mut map, mut keys) = (Map::new(), Vec::new());
        while let Some((key, InOrder(value))) = entries.next_entry::<String, _>()? {
            keys.extend(map.insert(key.clone(), value).is_none().then_some(key));
        }
        // JavaScript puts whole numbers first, in ascending order.
        keys.sort_by_key(|key| {
            key.parse().ok().filter(|it: &u32| it.to_string() == *key).unwrap_or(u32::MAX)
        });
        if !keys.is_sorted() {
            map.insert(ORDER.to_owned(), keys.into());
        }
        Ok(map.into())
    }
}

/// Takes the lists out, except from the values of variables.
pub(super) fn keep_in_variables(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(keep_in_variables),
        Value::Object(map) => {
            map.remove(ORDER);
            for (key, value) in map {
                match key == "vars" {
                    true => keep_in_values(value),
                    false => keep_in_variables(value),
                }
            }
        }
        _ => {}
    }
}

/// Takes the list out of a map of variables, or of each such map in a list.
pub(super) fn keep_in_values(vars: &mut Value) {
    match vars {
        Value::Array(maps) => maps.iter_mut().for_each(keep_in_values),
        Value::Object(map) => drop(map.remove(ORDER)),
        _ => {}
    }
}

/// The value with no lists.
pub(super) fn plain(value: &Value) -> Value {
    match value {
        Value::Array(items) => items.iter().map(plain).collect(),
        Value::Object(map) => entries(map).map(|(key, value)| (key, plain(value))).collect(),
        scalar => scalar.clone(),
    }
}

/// The value for a template, whose maps keep their order.
pub(super) fn for_template(value: &Value) -> minijinja::Value {
    match value {
        Value::Array(items) if items.is_empty() => {
            minijinja::Value::from_object(Empty(ObjectRepr::Seq))
        }
        Value::Object(map) if map.is_empty() => {
            minijinja::Value::from_object(Empty(ObjectRepr::Map))
        }
        Value::Array(items) => Vec::from_iter(items.iter().map(for_template)).into(),
        Value::Object(map) => minijinja::Value::from_pairs(
            entries(map).map(|(key, value)| (key, for_template(value))),
        ),
        scalar => minijinja::value::Serde(scalar).into(),
    }
}

/// An empty list or object, which JavaScript takes for true.
#[derive(Debug)]
struct Empty(ObjectRepr);

impl Object for Empty {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        self.0
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        Enumerator::Empty
    }

    fn is_true(self: &Arc<Self>) -> bool {
        true
    }
}

fn entries(map: &Map<String, Value>) -> impl Iterator<Item = (&str, &Value)> {
    let listed = map.get(ORDER).and_then(Value::as_array);
    let sorted = map.keys().filter(move |_| listed.is_none()).map(String::as_str);
    let keys = listed.into_iter().flatten().filter_map(Value::as_str).chain(sorted);
    keys.filter_map(|key| Some((key, map.get(key)?)))
}
