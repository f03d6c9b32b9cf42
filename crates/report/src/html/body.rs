//! What a page shows, in order.

use super::charts::{Gaps, Matrix, Plot};
use super::tasks::Tasks;
use crate::inert;
use crate::page::{Block, Page};
use crate::text::answer::Answer;

#[derive(Default)]
pub(super) struct Body {
    /// If it is not English.
    pub language: Option<&'static str>,
    pub subtitle: String,
    /// Never empty. The first is the page's title.
    pub answers: Vec<Answer>,
    pub parts: Vec<Part>,
    pub tasks: Option<Tasks>,
}

pub(super) enum Part {
    Card {
        title: String,
        page: Page,
        matrices: Vec<Matrix>,
    },
    Charts(Option<Gaps>, Vec<Plot>),
    /// Each post has its CSS class.
    Thread {
        title: String,
        posts: Vec<(String, Page)>,
    },
    Tasks,
}

impl Body {
    pub fn title(&self) -> String {
        self.answers
            .first()
            .map(|answer| inert::line(&answer.claim).into_owned())
            .unwrap_or_default()
    }

    /// Adds a card with what `fill` writes, unless that is nothing. With no title, it takes that of its first part.
    pub fn card(&mut self, title: &str, fill: impl FnOnce(&mut Page)) {
        self.card_with(title, Vec::new(), fill);
    }

    pub fn card_with(&mut self, title: &str, matrices: Vec<Matrix>, fill: impl FnOnce(&mut Page)) {
        let mut page = Page::default();
        fill(&mut page);
        let title = match page.blocks.first() {
            None => return,
            Some(Block::Title(own)) if title.is_empty() || own == title => {
                let own = own.clone();
                page.blocks.remove(0);
                own
            }
            Some(_) => title.to_owned(),
        };
        self.parts.push(Part::Card { title, page, matrices });
    }
}
