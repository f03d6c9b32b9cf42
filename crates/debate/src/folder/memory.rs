//! What each persona remembers of its earlier debates: one file for each, so a rewrite adds nothing.

use std::fs;
use std::path::PathBuf;

use pi_eval_core::Error;
use pi_eval_core::text::shorten;
use serde::{Deserialize, Serialize};

use super::{Header, digest, replace, unwritable};
use crate::record::Record;
use crate::setup::Setup;
use crate::text::terms::term_set;

const VERSION: u32 = 1;
const NEWEST_SEARCHED: usize = 500;
const MOST_RECALLED: usize = 2;
const TURN_CHARS: usize = 250;
const LAST_TURNS: usize = 3;

pub(crate) struct Memory {
    dir: PathBuf,
    /// This debate's file. Ids begin with the time, so that names sort by age.
    file: String,
}

#[derive(Serialize, Deserialize)]
struct MemoryFile {
    version: u32,
    topic: String,
    /// The persona's own last turns.
    said: Vec<String>,
}

impl Memory {
    pub fn of(header: &Header) -> Option<Self> {
        Some(Self { dir: header.memory.clone()?, file: format!("{}.json", header.id) })
    }

    fn folder(&self, persona: &str) -> PathBuf {
        let name = String::from_iter(persona.chars().filter(|it| it.is_alphanumeric()).take(40));
        self.dir.join(format!("{name}-{}", &digest(&persona)[..8]))
    }

    pub fn remember(&self, setup: &Setup, record: &Record) -> Result<(), Error> {
        for (seat, speaker) in setup.speakers.iter().enumerate() {
            let own = record.speech().rev().filter(|turn| turn.slot.seat == seat).take(LAST_TURNS);
            let mut said = Vec::from_iter(own.map(|turn| shorten(&turn.text, TURN_CHARS)));
            said.reverse();
            let Some(persona) = speaker.persona.as_ref().filter(|_| !said.is_empty()) else {
                continue;
            };
            let topic = shorten(&setup.topic, TURN_CHARS);
            let json = serde_json::to_vec(&MemoryFile { version: VERSION, topic, said });
            let folder = self.folder(&persona.name);
            fs::create_dir_all(&folder).map_err(unwritable(&folder))?;
            replace(&folder.join(&self.file), &json.unwrap_or_default())?;
        }
        Ok(())
    }

    /// The earlier debates that bear most on `query`; of equals, the newest.
    pub fn recall(&self, persona: &str, query: &str) -> String {
        let entries = fs::read_dir(self.folder(persona)).into_iter().flatten().flatten();
        let mut files = Vec::from_iter(entries.map(|entry| entry.path()));
        files.retain(|file| {
            !file.ends_with(&self.file) && file.extension() == Some("json".as_ref())
        });
        files.sort_by(|a, b| b.cmp(a));
        let read = |file| serde_json::from_slice::<MemoryFile>(&fs::read(file).ok()?).ok();
        let kept =
            files.iter().take(NEWEST_SEARCHED).filter_map(read).filter(|it| it.version == VERSION);
        let describe =
            |it: MemoryFile| format!("On {}, you said: {}", it.topic, it.said.join(" / "));
        let (mut texts, wanted) = (Vec::from_iter(kept.map(describe)), term_set(query));
        texts.sort_by_cached_key(|text| {
            std::cmp::Reverse(term_set(text).intersection(&wanted).count())
        });
        texts.truncate(MOST_RECALLED);
        texts.join("\n")
    }
}
