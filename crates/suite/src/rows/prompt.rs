//! Puts together what a row asks: its passage, its question, its options and its pictures.

use std::borrow::Cow;

use pi_eval_core::Diagnostic;
use pi_eval_core::text::slug;

use super::choices::Choices;
use super::columns::Meaning;
use super::{Fields, Importer, field_meant_by, is_conversation, lookup};
use crate::node::{Data, Entry, Node};

const ONE_LETTER: &str = "Answer with the letter of the correct option.";
const ALL_LETTERS: &str =
    "One or more options are correct. Answer with the letters of all of them.";

/// How JPEG and PNG files begin in base64, which some tables hold with nothing before it.
const BARE_BASE64: [(&str, &str); 2] = [("/9j/", "image/jpeg"), ("iVBORw0KGgo", "image/png")];
/// What a cell for a picture holds in a row that has none.
const NO_PICTURE: [&str; 6] = ["", "-", "none", "null", "nan", "n/a"];

impl Importer<'_> {
    pub(super) fn settle_prompt<'n>(
        &self,
        row: &'n Node,
        choices: Option<&Choices>,
        fields: &mut Fields<'n>,
    ) -> Result<(), Diagnostic> {
        let mut prompt: Cow<str> = match (self.template, fields.take("prompt")) {
            (Some(template), _) => template.render(|name| self.variable(row, name)).into(),
            (None, None) => "".into(),
            (None, Some(given)) if is_conversation(&given) => {
                fields.put("messages", given.data);
                return self.refuse_parts_beside_messages(row, choices);
            }
            (None, Some(Node { data: Data::Text(text) | Data::Bare(text), .. })) => text,
            (None, Some(given)) => {
                given.get("stem").unwrap_or(&given).text("prompt")?.to_owned().into()
            }
        };
        let passages =
            Vec::from_iter(self.columns.parts(row, Meaning::Context).map(Node::as_lines));
        for passage in passages.iter().rev().map(|passage| passage.trim()) {
            if !prompt.contains(passage) {
                prompt = format!("{passage}\n\n{prompt}").trim_end().to_owned().into();
            }
        }
        if prompt.is_empty() {
            return if fields.has("messages") {
                self.refuse_parts_beside_messages(row, choices)
            } else {
                Ok(())
            };
        }
        if let Some(choices) =
            choices.filter(|it| !it.are_in(&prompt) && !self.template_has_options(row))
        {
            let request = if self.allows_several { ALL_LETTERS } else { ONE_LETTER };
            prompt = format!("{}\n\n{}\n\n{request}", prompt.trim_end(), choices.listed()).into();
        }
        if let Some(word) = self.no_key {
            prompt = format!("{prompt}\n\nIf the text does not say, reply \"{word}\".").into();
        }
        fields.put("prompt", Data::Text(prompt));
        Ok(())
    }

    /// The entries that place a row in the order of a limit, where its cells show them as they are.
    pub(crate) fn placing_entries<'n>(&self, row: &'n Node) -> Option<[Entry<'n>; 2]> {
        let entry =
            |field: &'static str| Some((field.into(), self.columns.cell(row, field)?.clone()));
        let is_as_written = || {
            self.template.is_none()
                && self.no_key.is_none()
                && !self.has_options(row)
                && !self.columns.has_part(Meaning::Context)
        };
        let own = entry("id").or_else(|| entry("prompt").filter(|_| is_as_written()))?;
        Some([
            entry("cluster")
                .unwrap_or(("cluster".into(), Node { line: row.line, data: Data::Null })),
            own,
        ])
    }

    /// A conversation is sent as it is, so it must hold the options already.
    fn refuse_parts_beside_messages(
        &self,
        row: &Node,
        choices: Option<&Choices>,
    ) -> Result<(), Diagnostic> {
        let said = ["messages", "prompt"].iter().find_map(|field| self.columns.cell(row, field));
        let is_said = |option: &String| {
            said.is_some_and(|it| it.has_scalar(&|text| text.contains(option.trim())))
        };
        if choices.is_none_or(|choices| choices.texts.iter().all(is_said)) {
            return Ok(());
        }
        let remedy = "list them in the last message, or ask the question as a `prompt`";
        Err(Diagnostic::new("unused-column", "the conversation does not show the options", remedy))
    }

    pub(super) fn settle_images<'n>(
        &self,
        row: &'n Node,
        fields: &mut Fields<'n>,
    ) -> Result<(), Diagnostic> {
        let mut images = Vec::new();
        for cell in self.columns.parts(row, Meaning::Image) {
            for item in self.listed("images", cell)?.items().iter().filter(|item| !item.is_null()) {
                // Hugging Face keeps a picture as its bytes and a path.
                let inner = ["bytes", "path", "url", "src"].iter().find_map(|key| item.get(key));
                let text = inner.unwrap_or(item).text("images")?.trim();
                let text = match BARE_BASE64
                    .iter()
                    .find(|(start, _)| text.starts_with(start) && !text.contains('.'))
                {
                    Some((_, kind)) => format!("data:{kind};base64,{text}"),
                    None => text.to_owned(),
                };
                let is_none = NO_PICTURE.iter().any(|word| word.eq_ignore_ascii_case(&text));
                images.extend((!is_none).then(|| Node::of_text(row.line, text)));
            }
        }
        if !images.is_empty() {
            fields.put("images", Data::List(images));
        }
        Ok(())
    }

    fn template_has_options(&self, row: &Node) -> bool {
        let mut headings = row.entries().unwrap_or_default().iter().map(|(heading, _)| heading);
        headings.any(|heading| {
            matches!(self.columns.meaning(heading), Meaning::Option(_))
                && self.template.is_some_and(|template| template.uses(&slug(heading)))
        })
    }

    /// What `{prompt}` and `{options}` give, whatever the columns are called.
    pub(super) fn named_by_meaning<'n>(&self, row: &'n Node, name: &str) -> Option<Cow<'n, str>> {
        match name {
            "prompt" => {
                self.columns.cell(row, name).map(|cell| cell.get("stem").unwrap_or(cell).spelled())
            }
            _ if field_meant_by(name) == Some("options") => {
                Some(self.choices(row).ok()??.listed().into())
            }
            _ => None,
        }
    }

    fn variable<'n>(&self, row: &'n Node, name: &str) -> Cow<'n, str> {
        self.named_by_meaning(row, name)
            .or_else(|| Some(lookup::values_at(row, name)?.as_lines().into_owned().into()))
            .unwrap_or_default()
    }
}
