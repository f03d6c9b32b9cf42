//! `.eval` files, which are zip archives.

use std::io::Read;

use pi_eval_core::Diagnostic;
use pi_eval_core::file::decode;
use rayon::prelude::*;
use serde::de::DeserializeOwned;
use zip::ZipArchive;

use super::Document;
use super::sample::Sample;
use crate::json;
use crate::limits::{MAX_MEMBER_BYTES, MAX_UNPACKED_BYTES};
use crate::log::source::Source;
use crate::log::{Log, Reading};
use crate::problem::{Place, problem};

/// A run that never ended has only the second.
const HEADERS: [&str; 2] = ["header.json", "_journal/start.json"];

type Archive = ZipArchive<Source>;

pub(in crate::log) fn archive(source: Source, reading: &Reading) -> Result<Log, Diagnostic> {
    let mut archive = ZipArchive::new(source).map_err(damaged)?;
    let header = HEADERS.iter().find_map(|name| archive.index_for_name(name));
    let header = header.ok_or_else(|| damaged("it has no header.json"))?;
    let members = samples(&mut archive)?;
    let header: Document = member(&mut archive, header)?;
    let sample = |archive: &mut Archive, index| {
        member::<Sample>(archive, index)?.digested(header.model(), reading)
    };
    let samples: Vec<_> = members.into_par_iter().map_init(|| archive.clone(), sample).collect();
    drop(archive);
    header.log(samples.into_iter().collect::<Result<_, _>>()?, reading)
}

/// The members that are samples.
fn samples(archive: &mut Archive) -> Result<Vec<usize>, Diagnostic> {
    let (mut members, mut unpacked) = (Vec::new(), 0u64);
    for index in 0..archive.len() {
        let entry = archive.by_index_raw(index).map_err(damaged)?;
        let name = entry.name().map_err(damaged)?;
        if !name.starts_with("samples/") || !name.ends_with(".json") {
            continue;
        }
        if name.ends_with("/skeleton.json") {
            let remedy = "use the log that it was converted from";
            return Err(problem("its samples are in Inspect's chunked layout", remedy));
        }
        unpacked = unpacked.saturating_add(entry.size());
        members.push(index);
    }
    if unpacked > MAX_UNPACKED_BYTES {
        return Err(Diagnostic::too_large(MAX_UNPACKED_BYTES, "bytes when unpacked"));
    }
    Ok(members)
}

fn member<T: DeserializeOwned>(archive: &mut Archive, index: usize) -> Result<T, Diagnostic> {
    let entry = archive.by_index(index).map_err(damaged)?;
    let (name, size) = (entry.name().map_err(damaged)?.into_owned(), entry.size());
    let read = || {
        if size > MAX_MEMBER_BYTES {
            return Err(Diagnostic::too_large(MAX_MEMBER_BYTES, "bytes when unpacked"));
        }
        let mut bytes = Vec::with_capacity(size as usize + 1);
        // The stated size may be false. One byte more also reaches the end, where the checksum is tested.
        if entry.take(size + 1).read_to_end(&mut bytes).map_err(damaged)? as u64 > size {
            return Err(damaged("it is larger than the archive states"));
        }
        json::parse(&decode(&bytes)?)
    };
    read().map_err(|fault| fault.within(name))
}

fn damaged(cause: impl std::fmt::Display) -> Diagnostic {
    let remedy = "check that the file is whole, and that Inspect has finished writing it";
    problem(format!("cannot read it as an Inspect log: {cause}"), remedy)
}
