//! Rows of tables and of public data sets, turned into the keys of a task.

mod cells;
mod choices;
mod classes;
mod columns;
mod decimals;
mod frame;
mod headings;
mod keys;
pub(crate) mod layout;
mod looks;
mod lookup;
mod prompt;
mod remedy;
mod survey;
mod unshown;
mod worked;

use pi_eval_core::Diagnostic;
pub use pi_eval_core::Template;
use pi_eval_core::text::quoted;

use self::choices::{Choices, KeyStyle};
pub(crate) use self::columns::field_meant_by;
use self::columns::{Columns, Meaning};
use self::decimals::Decimals;
use self::frame::Frame;
pub use self::keys::key_as_field;
pub(crate) use self::unshown::may_be_asked;
use crate::keys::is_foreign;
use crate::node::{Data, Entry, Node, distinct_keys};

/// The field in which a grader takes its key, where that is not `expected`.
const KEY_FIELDS: &[(&str, &str)] =
    &[("one_of", "allowed"), ("contains", "needles"), ("regex", "pattern")];

/// Whether a heading, given as its slug, has a meaning.
pub(crate) fn is_heading(slug: &str) -> bool {
    field_meant_by(slug).is_some()
}

/// Whether a map asks something, and so is a task rather than a suite.
pub(crate) fn has_prompt(node: &Node) -> bool {
    node.entries().unwrap_or_default().iter().any(|(key, value)| match field_meant_by(key) {
        Some("prompt") => {
            value.scalar().is_some() || value.get("stem").is_some() || is_conversation(value)
        }
        field => field == Some("messages"),
    })
}

fn is_conversation(node: &Node) -> bool {
    node.items().first().is_some_and(|first| first.get("role").is_some())
}

/// Whether an item of a plain list comes from another data set, so that its unknown keys are data and not slips.
pub(crate) fn is_row(record: &Node) -> bool {
    let has = |key| record.get(key).is_some();
    match (has("prompt") || has("messages"), has("grader")) {
        (true, false)
            if (has("workspace") || has("repo") && has("commit"))
                && (has("command") || has("oracle")) =>
        {
            false
        }
        (true, true) => ["answer", "target"].into_iter().any(has) && !has("expected"),
        (true, false) => {
            !record.entries().unwrap_or_default().iter().any(|(key, _)| misspells_grader(key))
        }
        (false, true) => has_prompt(record),
        (false, false) => !has("expected") || has_prompt(record),
    }
}

fn misspells_grader(key: &str) -> bool {
    (5..=7).contains(&key.len()) && key != "grade" && strsim::osa_distance(key, "grader") == 1
}

/// Reads the rows of one table.
pub(crate) struct Importer<'r> {
    columns: Columns,
    /// The slug of the column that the keys come from.
    key_heading: Option<String>,
    /// Whether a config names the column of categories, which must then be data too.
    places_category: bool,
    /// Whether lists and numbers are typed as text.
    has_cells: bool,
    template: Option<&'r Template>,
    decimals: Decimals,
    reading: KeyStyle,
    frame: Frame,
    /// The grader of rows that name none.
    grader: Option<&'r str>,
    /// Whether that was inferred, so that a row of another kind may have another.
    is_inferred: bool,
    /// Whether a reply must end with the key, word for word.
    is_verbatim: bool,
    /// Whether some key names several options.
    allows_several: bool,
    /// The key of the rows that have none, if there are any.
    no_key: Option<&'static str>,
    /// The options of every row, where the keys are classes.
    classes: Vec<String>,
}

/// A row on its way to being a task.
struct Fields<'n> {
    line: usize,
    entries: Vec<Entry<'n>>,
    meta: Vec<Entry<'n>>,
}

impl<'n> Fields<'n> {
    fn take(&mut self, field: &str) -> Option<Node<'n>> {
        self.entries
            .iter()
            .position(|(name, _)| name == field)
            .map(|index| self.entries.remove(index).1)
    }

    fn has(&self, field: &str) -> bool {
        self.entries.iter().any(|(name, _)| name == field)
    }

    fn put(&mut self, field: &'static str, data: Data<'n>) {
        self.entries.push((field.into(), Node { line: self.line, data }));
    }
}

impl<'r> Importer<'r> {
    /// The keys and values of the task that a row stands for.
    pub(crate) fn entries<'n>(&'n self, row: &'n Node) -> Result<Vec<Entry<'n>>, Diagnostic> {
        let grader = self.grader_of(row).unwrap_or_default().trim().to_ascii_lowercase();
        let mut fields = self.fields(row, &grader)?;
        let choices = self.choices(row)?;
        self.settle_prompt(row, choices.as_ref(), &mut fields)?;
        self.settle_images(row, &mut fields)?;
        let grader = self.settle_key(row, &grader, choices, &mut fields)?;
        if !fields.has("grader") {
            // Under a grader that the row did not choose, a column such as `schema` is only data.
            let (foreign, own) =
                fields.entries.into_iter().partition(|(field, _)| is_foreign(field, grader));
            fields.entries = own;
            fields.meta.extend::<Vec<_>>(foreign);
            if self.grader.is_some() {
                fields.put("grader", Data::Text(grader.to_owned().into()));
            }
        }
        if !fields.meta.is_empty() {
            let meta = std::mem::take(&mut fields.meta);
            fields.put("meta", Data::Map(meta));
        }
        Ok(fields.entries)
    }

    fn fields<'n>(&self, row: &'n Node, grader: &str) -> Result<Fields<'n>, Diagnostic> {
        let mut fields = Fields { line: row.line, entries: Vec::new(), meta: Vec::new() };
        let cells = row.entries().unwrap_or_default();
        distinct_keys(cells)?;
        for (heading, cell) in cells.iter().filter(|(_, cell)| !cell.is_null()) {
            match self.columns.meaning(heading) {
                Meaning::Option(_) | Meaning::Field("options") => {}
                Meaning::Context | Meaning::Alias | Meaning::Distractor | Meaning::Image => {}
                // Pictures that were sent from another column would be held twice.
                Meaning::Settled if cell.has_scalar(&|text| text.starts_with("data:")) => {}
                Meaning::Meta | Meaning::Settled => {
                    fields.meta.push((heading.clone(), cell.clone()))
                }
                Meaning::Field("meta") => match self.value("meta", cell, grader)?.data {
                    Data::Map(entries) => fields.meta.extend(entries),
                    _ => fields.meta.push((heading.clone(), cell.clone())),
                },
                Meaning::Field(field) if fields.has(field) => {
                    self.check_rivals(row, field, cell)?
                }
                Meaning::Field(field) => {
                    if field == "category" && self.places_category {
                        fields.meta.push((heading.clone(), cell.clone()));
                    }
                    fields.entries.push((field.into(), self.value(field, cell, grader)?))
                }
            }
        }
        Ok(fields)
    }

    fn value<'n>(&self, field: &str, cell: &'n Node, grader: &str) -> Result<Node<'n>, Diagnostic> {
        match &cell.data {
            _ if !self.has_cells => Ok(cell.clone()),
            Data::Text(text) if survey::is_numeric(field, grader) => {
                match self.decimals.with_point(text)? {
                    Some(number) => Ok(Node::of_text(cell.line, number)),
                    None => cells::structured(field, cell),
                }
            }
            _ => cells::structured(field, cell),
        }
    }

    /// Two columns may compete for a field only if they agree, or if a template uses them.
    fn check_rivals(&self, row: &Node, field: &str, later: &Node) -> Result<(), Diagnostic> {
        let agree =
            self.columns.cell(row, field).is_some_and(|first| first.spelled() == later.spelled());
        if agree || (field == "prompt" && self.template.is_some()) {
            return Ok(());
        }
        let message = format!(
            "{} could each be the `{field}`",
            quoted(self.columns.cells(row, field).map(|(heading, _)| heading))
        );
        let or_join = if field == "prompt" { ", or join them with --template" } else { "" };
        Err(Diagnostic::new(
            "ambiguous",
            message,
            format!("name the right one with --column {field}=HEADING{or_join}"),
        ))
    }

    /// Puts the key where its grader wants it, and returns that grader.
    fn settle_key<'n, 'g>(
        &self,
        row: &Node,
        grader: &'g str,
        choices: Option<Choices>,
        fields: &mut Fields<'n>,
    ) -> Result<&'g str, Diagnostic> {
        let line = fields.line;
        let choices = choices.filter(|_| grader == "choice");
        if let Some(choices) = choices.as_ref().filter(|it| !it.are_only_letters()) {
            fields.put(
                "options",
                Data::List(
                    choices.texts.iter().map(|text| Node::of_text(line, text.clone())).collect(),
                ),
            );
        }
        if let Some(grader) = self.settle_several_keys(row, grader, fields)? {
            return Ok(grader);
        }
        let Some(mut key) = fields.take("expected") else { return Ok(grader) };
        if let Data::List(items) = &mut key.data
            && items.len() == 1
            && !pi_eval_grader::takes_a_structured_key(grader)
        {
            key = items.remove(0);
        }
        if let Some(inside) = key.scalar().and_then(|it| self.frame.inside(it)) {
            key = Node::of_text(line, inside.to_owned());
        } else if grader == "literal" && key.scalar().is_none() {
            key = Node::of_text(line, key.spelled().into_owned());
        } else if grader == "literal"
            && let Some(truth) = key.json().as_bool()
        {
            key = Node::of_text(line, if truth { "True" } else { "False" });
        }
        let typed = key.scalar().unwrap_or_default();
        let own_field =
            KEY_FIELDS.iter().find(|(name, field)| *name == grader && !fields.has(field));
        if let Some(choices) = choices {
            fields.put("expected", Data::Text(self.reading.letters(&choices, &key)?.into()));
        } else if self.is_verbatim {
            fields.put("pattern", Data::Text(keys::as_an_ending(typed).into()));
            fields.put("decoys", Data::Text(format!("{typed} {typed}").into()));
            fields.put("gold", key.data);
        } else if let Some((_, field)) = own_field {
            let is_list = self.has_cells && *field != "pattern";
            let key = if is_list {
                cells::list(field, typed, line, cells::SEPARATORS)?.to_owned()
            } else {
                key
            };
            fields.put(field, key.data);
        } else if let Some(last) = worked::key_for(grader, typed) {
            fields.put("expected", Data::Text(last.to_owned().into()));
            fields.meta.push(("solution".into(), key));
        } else {
            fields.entries.push(("expected".into(), key));
        }
        Ok(grader)
    }

    /// Makes `allowed` of a key with aliases, or of one that is a list. Returns the grader if it did.
    fn settle_several_keys<'g>(
        &self,
        row: &Node,
        grader: &'g str,
        fields: &mut Fields,
    ) -> Result<Option<&'g str>, Diagnostic> {
        let has_aliases =
            self.columns.parts(row, Meaning::Alias).any(|cell| cell.has_scalar(&|_| true));
        let is_structured = self.key(row).is_none() && fields.has("expected");
        let grader = match grader {
            _ if !has_aliases && !is_structured && self.no_key.is_none() => return Ok(None),
            "exact" | "one_of" if !fields.has("allowed") => "one_of",
            "f1" | "rouge_l" | "chrf" if !fields.has("allowed") => grader,
            "math" if has_aliases => "any",
            _ if !has_aliases => return Ok(None),
            _ => {
                let message =
                    format!("the row has aliases, which the `{grader}` grader cannot take here");
                let remedy =
                    "use the grader `one_of`, or leave them out with --column meta=HEADING";
                return Err(Diagnostic::new("column", message, remedy));
            }
        };
        let keys = self.accepted(row)?;
        fields.take("expected");
        let way = |grader: &'static str, key: Option<&str>| {
            let key = key.map(|key| ("expected".into(), Node::of_text(row.line, key.to_owned())));
            let entries =
                [("grader".into(), Node::of_text(row.line, grader))].into_iter().chain(key);
            Node { line: row.line, data: Data::Map(entries.collect()) }
        };
        let ways = match self.no_key.filter(|_| keys.is_empty()) {
            Some(word) => vec![way("exact", Some(word)), way("must_abstain", None)],
            None if grader == "any" => keys.iter().map(|key| way("math", Some(key))).collect(),
            None => Vec::new(),
        };
        if !ways.is_empty() {
            fields.put("graders", Data::List(ways));
            if fields.take("grader").is_some() {
                fields.put("grader", Data::Text("any".into()));
            }
            return Ok(Some("any"));
        }
        let keys = keys.into_iter().map(|key| Node::of_text(row.line, key));
        fields.put("allowed", Data::List(keys.collect()));
        if fields.take("grader").is_some() {
            fields.put("grader", Data::Text(grader.to_owned().into()));
        }
        Ok(Some(grader))
    }

    fn grader_of<'n>(&'n self, row: &'n Node) -> Option<&'n str> {
        let is_a_decimal = |key: &str| key.contains('.') && self.decimals.is_plain_number(key);
        let shared = || match self.grader? {
            _ if self.is_inferred && self.has_options(row) => Some("choice"),
            "choice" if self.is_inferred && !self.key(row).is_some_and(keys::is_letter) => {
                Some("exact")
            }
            // Among texts, 66 is as right as 66.0.
            "exact" if self.is_inferred && self.key(row).is_some_and(is_a_decimal) => {
                Some("number")
            }
            grader => Some(grader),
        };
        self.columns.cell(row, "grader").and_then(Node::scalar).or_else(shared)
    }

    /// A cell that holds a list, which in a table of cells is typed as text.
    fn listed<'n>(&self, field: &str, cell: &'n Node) -> Result<Node<'n>, Diagnostic> {
        match cell.scalar() {
            Some(_) if self.has_cells && field == "aliases" => cells::structured(field, cell),
            Some(text) if self.has_cells => cells::list(field, text, cell.line, &['|']),
            _ => Ok(cell.clone()),
        }
    }

    fn has_options(&self, row: &Node) -> bool {
        let mut cells = row.entries().unwrap_or_default().iter();
        !self.classes.is_empty()
            || cells.any(|(heading, cell)| match self.columns.meaning(heading) {
                Meaning::Field("options") => {
                    cell.scalar() != Some("[]") && cell.has_scalar(&|_| true)
                }
                Meaning::Option(_) | Meaning::Distractor => !cell.is_null(),
                Meaning::Field("prompt") => cell.get("choices").is_some(),
                _ => false,
            })
    }

    /// The key among the wrong options, if the row has those.
    fn key_among_distractors(&self, row: &Node) -> Result<Option<Choices>, Diagnostic> {
        let mut texts = Vec::new();
        for cell in self.columns.parts(row, Meaning::Distractor) {
            // Each of several columns holds one option, whatever is in it.
            let is_one = self.columns.headings_of(Meaning::Distractor).count() > 1;
            for item in
                if is_one { cell.clone() } else { self.listed("distractors", cell)? }.items()
            {
                texts.push(item.text("distractors")?.trim().to_owned());
            }
        }
        if texts.is_empty() {
            return Ok(None);
        }
        texts.extend(self.key(row).map(|key| key.trim().to_owned()));
        let question = self.columns.cell(row, "prompt").map(Node::spelled).unwrap_or_default();
        Choices::shuffled(question.trim(), texts).map(Some)
    }

    fn choices(&self, row: &Node) -> Result<Option<Choices>, Diagnostic> {
        if !self.classes.is_empty() {
            return Choices::new(self.classes.clone(), Vec::new()).map(Some);
        }
        let in_question = || self.columns.cell(row, "prompt")?.get("choices");
        if let Some(cell) = self.columns.cell(row, "options").or_else(in_question) {
            let listed = cell.scalar().map(|text| cells::options(text, cell.line)).transpose()?;
            let listed = listed.as_ref().unwrap_or(cell);
            return (!listed.items().is_empty()).then(|| Choices::from_node(listed)).transpose();
        }
        if self.columns.has_part(Meaning::Distractor) {
            return self.key_among_distractors(row);
        }
        let mut texts = Vec::new();
        for (heading, cell) in
            row.entries().unwrap_or_default().iter().filter(|(_, cell)| !cell.is_null())
        {
            if let Meaning::Option(place) = self.columns.meaning(heading) {
                texts.resize(texts.len().max(place + 1), None);
                texts[place] = Some(cell.text(heading)?.to_owned());
            }
        }
        if let Some(gap) = texts.iter().position(Option::is_none) {
            return Err(Diagnostic::new(
                "options",
                format!("option {} is empty", choices::letter(gap)),
                "fill it in",
            ));
        }
        (!texts.is_empty())
            .then(|| Choices::new(texts.into_iter().flatten().collect(), Vec::new()))
            .transpose()
    }
}
