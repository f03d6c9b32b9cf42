//! An instruction file, and those that it brings in.

use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use pi_eval_config::Config;
use pi_eval_core::Error;
use pi_eval_core::file::read_text;

use super::{Loading, split_front_matter};

const MOST_FILES: usize = 100;

#[derive(Debug, Clone)]
pub(crate) struct Instructions {
    /// The file itself comes first.
    files: Vec<File>,
}

#[derive(Debug, Clone)]
struct File {
    /// Relative to the config.
    written: PathBuf,
    text: String,
}

impl Instructions {
    pub(super) fn read<S>(
        config: &Config<S>,
        written: &Path,
        loading: &Loading,
    ) -> Result<Self, Error> {
        let read = |written: PathBuf| {
            let text = read_text(&config.path(&written)).map_err(|error| {
                let why = error.problems.first().map_or("", |problem| &problem.message);
                let message = format!("`instructions`: {}: {why}", written.display());
                config.invalid("instructions", message, "name a text file, relative to the config")
            });
            text.map(|text| File { written, text })
        };
        let (mut files, mut next) = (vec![read(written.to_owned())?], 0);
        while let Some(file) = files.get(next).filter(|_| loading.follows_imports) {
            let folder = file.written.parent().unwrap_or(&file.written);
            let imports = Vec::from_iter(imports(&file.text).map(|path| folder.join(path)));
            for path in imports.into_iter().filter(|path| config.path(path).is_file()) {
                if files.len() < MOST_FILES && files.iter().all(|it| it.written != path) {
                    files.extend(read(path).ok());
                }
            }
            next += 1;
        }
        Ok(Self { files })
    }

    pub fn name(&self) -> String {
        self.files[0].written.display().to_string()
    }

    pub fn text(&self) -> &str {
        &self.files[0].text
    }

    pub(super) fn paths(&self) -> Vec<PathBuf> {
        self.files.iter().map(|file| file.written.clone()).collect()
    }

    /// Writes the file at `place`, and what it imports from its own folder beside that.
    pub(super) fn copy_to(&self, place: &Path) -> io::Result<()> {
        let folder = self.files[0].written.parent().unwrap_or(Path::new(""));
        let imported = self.files[1..].iter().filter_map(|file| {
            let below = file.written.strip_prefix(folder).ok()?;
            let stays = below.components().all(|part| matches!(part, Component::Normal(_)));
            stays.then(|| (place.with_file_name(below), file))
        });
        imported.chain([(place.to_owned(), &self.files[0])]).try_for_each(|(path, file)| {
            path.parent().map_or(Ok(()), fs::create_dir_all)?;
            fs::write(path, &file.text)
        })
    }

    /// Each line that a CLI sends as it stands, with its file. Some drop comments and front matter.
    pub fn lines(&self) -> impl Iterator<Item = (&Path, &str)> {
        self.files.iter().flat_map(|file| {
            let mut parts = split_front_matter(&file.text).1.split("<!--");
            let first = parts.next();
            let said =
                first.into_iter().chain(parts.filter_map(|it| Some(it.split_once("-->")?.1)));
            let lines = said.flat_map(str::lines).map(str::trim);
            let lines = lines.filter(|line| !line.is_empty() && imports(line).next().is_none());
            lines.map(|line| (&*file.written, line))
        })
    }

    /// Whether it says something, and `text` has all of that.
    pub fn is_within(&self, text: &str) -> bool {
        self.text() == text
            || self.lines().next().is_some() && self.lines().all(|(_, line)| text.contains(line))
    }
}

/// The paths after `@`, outside blocks of code.
fn imports(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split("```").step_by(2).flat_map(str::split_whitespace);
    words.filter_map(|word| word.strip_prefix('@')).map(|path| path.trim_start_matches("./"))
}
