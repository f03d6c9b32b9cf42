//! Grades by class and by field, and `grade --labels`, as parts of a page.

use super::words::{clip, count, or_unknown, percent, some_of};
use crate::{Classification, LabelReport, LabelScore, Page, Report, SideSummary, Status};

/// With more labels than this, a matrix is too wide to read, and each label lists its mistakes instead.
pub(crate) const WIDEST_MATRIX: usize = 12;

const SCORES: &str = "Precision is how often that answer was right, and recall how often it was given when due. \
                      F1 blends the two, and macro-F1 is the mean of those";

pub(crate) fn add(page: &mut Page, sides: &[&SideSummary]) {
    add_tables(page, sides, WIDEST_MATRIX);
}

/// For a format that draws its own.
pub(crate) fn add_with_no_matrix(page: &mut Page, sides: &[&SideSummary]) {
    add_tables(page, sides, 0);
}

fn add_tables(page: &mut Page, sides: &[&SideSummary], widest: usize) {
    super::uses::add(page, sides);
    for side in sides {
        side.classification.iter().for_each(|classes| by_label(page, &side.name, classes, widest));
    }
    page.lines(sides.iter().any(|side| side.classification.is_some()).then_some(SCORES));
    let Some(first) = sides.first().filter(|side| !side.by_field.is_empty()) else { return };
    page.title("Fields that are right");
    let heading = Vec::from_iter(["field"].into_iter().chain(sides.iter().map(|side| &*side.name)));
    let row = |field: &str| {
        let share = |side: &&SideSummary| {
            let score = side.by_field.iter().find(|score| score.field == field);
            or_unknown(score.map(|it| it.right as f64 / it.graded as f64), percent)
        };
        [clip(field, 48)].into_iter().chain(sides.iter().map(share)).collect()
    };
    page.headed_table(&heading, first.by_field.iter().map(|score| row(&score.field)));
    page.gap();
}

fn by_label(page: &mut Page, name: &str, classes: &Classification, widest: usize) {
    let has_matrix = classes.labels.len() <= widest;
    let legend = if has_matrix { "; each row counts what its tasks were answered" } else { "" };
    page.title(format!("{name} by label: macro-F1 {:.3}{legend}", classes.macro_f1));
    let answers = classes.labels.iter().map(|it| clip(&it.label, 14)).chain(["other".to_owned()]);
    let answers = if has_matrix { answers.collect() } else { vec!["answered instead".to_owned()] };
    let heading =
        ["key", "precision", "recall", "F1"].into_iter().chain(answers.iter().map(String::as_str));
    let rows = classes.labels.iter().enumerate().map(|(key, it)| {
        let scores = [
            clip(&it.label, 32),
            or_unknown(it.precision, percent),
            or_unknown(it.recall, percent),
            format!("{:.3}", it.f1),
        ];
        match has_matrix {
            true => scores.into_iter().chain(it.answered.iter().map(usize::to_string)).collect(),
            false => scores.into_iter().chain([mistakes(classes, key)]).collect(),
        }
    });
    page.headed_table(&Vec::from_iter(heading), rows);
    page.gap();
}

/// What the tasks with this key were answered instead, most often first.
fn mistakes(classes: &Classification, key: usize) -> String {
    let answered = classes.labels[key].answered.iter().enumerate();
    let mut wrong =
        Vec::from_iter(answered.filter(|(answer, count)| *answer != key && **count > 0));
    wrong.sort_by_key(|(_, count)| std::cmp::Reverse(**count));
    let name = |answer| {
        classes.labels.get(answer).map_or("other".to_owned(), |it: &LabelScore| clip(&it.label, 32))
    };
    let told = Vec::from_iter(
        wrong.into_iter().map(|(answer, count)| format!("{} ({count})", name(answer))),
    );
    if told.is_empty() { "-".to_owned() } else { some_of(&told) }
}

impl Report for LabelReport {
    fn page(&self) -> Page {
        let mut page = Page::default();
        let (passes, fails) = (self.false_passes.len(), self.false_fails.len());
        let (agreed, marks) = (self.compared - passes - fails, count(self.compared, "mark"));
        page.headline(
            self.status().into(),
            format!("The grader agrees with {agreed} of your {marks}"),
        );
        page.line(format!(
            "False passes: {passes} of the {} that you marked wrong",
            self.compared - self.marked_right
        ));
        page.line(format!(
            "False fails: {fails} of the {} that you marked right",
            self.marked_right
        ));
        for (title, replies) in [
            ("Passed, and you marked it wrong", &self.false_passes),
            ("Failed, and you marked it right", &self.false_fails),
        ] {
            page.section(title, &["task", "key", "read as", "why"], replies, |it| {
                vec![
                    clip(&it.id, 64),
                    clip(it.expected.as_deref().unwrap_or("-"), 30),
                    clip(&it.answered, 40),
                    clip(&it.detail, 100),
                ]
            });
        }
        page.lines(
            (!self.ungraded.is_empty())
                .then(|| format!("Marked, with no graded reply: {}", some_of(&self.ungraded))),
        );
        page.lines((passes + fails > 0).then_some("Add aliases or a tolerance, or see how a reply was read with `pi-eval check --explain`."));
        page
    }

    fn status(&self) -> Status {
        match (self.false_passes.len() + self.false_fails.len(), self.ungraded.len()) {
            (1.., _) => Status::Failed,
            (_, 1..) => Status::Incomplete,
            _ => Status::Done,
        }
    }
}
