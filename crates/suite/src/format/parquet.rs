//! Parquet, read row by row.

use base64::Engine;
use parquet::file::metadata::FileMetaData;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::{Field, Row};
use pi_eval_core::Diagnostic;
use pi_eval_core::text::slug;
use serde::Deserialize;

use super::{Classes, Contents, Layout, damaged};
use crate::limits::{MAX_FILE_BYTES, MAX_TASKS};
use crate::node::{Data, Entry, Node};

pub(super) fn table(bytes: &[u8]) -> Result<Contents<'static>, Diagnostic> {
    let unreadable = |error| damaged("Parquet", error);
    let reader =
        SerializedFileReader::new(bytes::Bytes::copy_from_slice(bytes)).map_err(unreadable)?;
    let groups = reader.metadata().row_groups();
    if groups.iter().map(|group| i128::from(group.num_rows())).sum::<i128>() > MAX_TASKS as i128 {
        return Err(Diagnostic::too_large(MAX_TASKS, "rows"));
    }
    let mut converter = Converter { line: 0, unpacked: 0 };
    let mut nodes = Vec::new();
    for row in reader.get_row_iter(None).map_err(unreadable)? {
        converter.line += 1;
        nodes.push(Node { line: converter.line, data: converter.group(&row.map_err(unreadable)?) });
        if converter.unpacked > MAX_FILE_BYTES {
            return Err(Diagnostic::too_large(MAX_FILE_BYTES, "bytes when unpacked"));
        }
    }
    let classes = classes(reader.metadata().file_metadata()).unwrap_or_default();
    Ok(Contents { layout: Layout::Columns, nodes, classes, ..Contents::default() })
}

/// Hugging Face keeps the names of classes in the file's metadata, and only their numbers in its rows.
fn classes(metadata: &FileMetaData) -> Option<Classes> {
    let entry = metadata.key_value_metadata()?.iter().find(|entry| entry.key == "huggingface")?;
    let written: serde_json::Value = serde_json::from_str(entry.value.as_ref()?).ok()?;
    let features = written.pointer("/info/features")?.as_object()?;
    let named = features.iter().filter_map(|(heading, feature)| {
        Some((slug(heading).into_owned(), Vec::deserialize(feature.get("names")?).ok()?))
    });
    Some(named.collect())
}

struct Converter {
    line: usize,
    /// The bytes made so far. A dictionary can repeat one long string in every row.
    unpacked: usize,
}

impl Converter {
    fn group(&mut self, row: &Row) -> Data<'static> {
        Data::Map(
            row.get_column_iter()
                .map(|(name, field)| (name.clone().into(), self.node(field)))
                .collect(),
        )
    }

    fn node(&mut self, field: &Field) -> Node<'static> {
        let data = match field {
            Field::Null => Data::Null,
            Field::Str(text) => Data::Text(text.clone().into()),
            // Some writers leave text unmarked.
            Field::Bytes(bytes) => Data::Text(
                bytes.as_utf8().map_or_else(|_| data_url(bytes.data()), str::to_owned).into(),
            ),
            Field::Float(number) => float(number, number.is_nan()),
            Field::Double(number) => float(number, number.is_nan()),
            Field::Group(row) => self.group(row),
            Field::ListInternal(list) => {
                Data::List(list.elements().iter().map(|item| self.node(item)).collect())
            }
            Field::MapInternal(map) => {
                let entry = |(key, value): &(Field, Field)| {
                    (self.node(key).spelled().into_owned().into(), self.node(value))
                };
                Data::Map(map.entries().iter().map(entry).collect())
            }
            other => Data::Bare(other.to_string().into()),
        };
        let node = Node { line: self.line, data };
        self.unpacked += size_of::<Entry>() + node.scalar().map_or(0, str::len);
        node
    }
}

/// The shortest decimal that gives the float back. Data frames write a missing number as NaN.
fn float(number: impl ToString, is_nan: bool) -> Data<'static> {
    if is_nan { Data::Null } else { Data::Bare(number.to_string().into()) }
}

fn data_url(bytes: &[u8]) -> String {
    format!(
        "data:application/octet-stream;base64,{}",
        base64::prelude::BASE64_STANDARD.encode(bytes)
    )
}
