//! `audit` as a page.

use super::words::{answers, clip, count, some_of};
use crate::{AuditReport, Page, Report, SuspectKey, Tone, Wavering};

impl Report for AuditReport {
    fn page(&self) -> Page {
        let mut page = Page::default();
        let unstable = self.unstable.chunk_by(|a, b| a.id == b.id).count();
        page.headline(
            Tone::Plain,
            format!(
                "{}: {}, {} that never separate anything, {unstable} unstable",
                count(self.tasks, "task"),
                count(self.suspect_keys.len(), "suspect key"),
                self.always_passed.len() + self.always_failed.len(),
            ),
        );
        page.line(format!("From the replies of {}", some_of(&self.configs)));
        if self.configs.len() < 2 {
            page.line("One config cannot show a suspect key or a task that separates nothing: run another.");
        }
        suspect_keys(&mut page, &self.suspect_keys);
        let title = "Failed with the key in the reply, so check the grade";
        page.section(title, &["task", "config", "why"], &self.failed_with_key, |it| {
            vec![
                format!("{} #{}", clip(&it.id, 64), it.rep),
                it.config.clone(),
                clip(&it.detail, 120),
            ]
        });
        wavering(&mut page, &self.unstable);
        page.gap();
        for (title, ids) in [
            ("Every reply passes", &self.always_passed),
            ("Every reply fails", &self.always_failed),
            ("No graded reply", &self.unanswered),
        ] {
            page.lines(
                (!ids.is_empty()).then(|| format!("{title} ({}): {}", ids.len(), some_of(ids))),
            );
        }
        page
    }
}

pub(crate) fn suspect_keys(page: &mut Page, keys: &[SuspectKey]) {
    let title = "Suspect keys: every config gives the same \"wrong\" answer, so check the key";
    page.section(title, &["task", "key", "answered"], keys, |key| {
        vec![
            clip(&key.id, 64),
            clip(key.expected.as_deref().unwrap_or("-"), 30),
            clip(&key.answered, 40),
        ]
    });
}

pub(super) fn wavering(page: &mut Page, tasks: &[Wavering]) {
    page.section(
        "Unstable tasks, on which a config disagrees with itself",
        &["task", "config", "passed", "answers"],
        tasks,
        |task| {
            let passed = format!("{} of {}", task.passed, task.graded);
            vec![clip(&task.id, 64), task.config.clone(), passed, answers(&task.answers, 56)]
        },
    );
}
