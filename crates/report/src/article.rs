//! A result that lays out its own HTML page.

use crate::page::Page;

/// A page of sections under a title.
#[derive(Debug)]
pub struct Article {
    /// The language of its headings, as a tag such as `en`.
    pub language: &'static str,
    /// A quiet line above the title.
    pub subtitle: String,
    /// What it is about.
    pub title: String,
    /// A line under the title.
    pub lead: String,
    /// In order.
    pub sections: Vec<Section>,
}

/// A part of an [`Article`], with its heading.
#[derive(Debug)]
pub enum Section {
    /// Lines and tables.
    Card(String, Page),
    /// A line chart.
    Chart(String, Shares),
    /// What was said in turn. Each post has the colour of its series in a chart, if it has one.
    Thread(String, Vec<(Option<usize>, Page)>),
}

/// Values from 0 to 1 at steps that count from 1.
#[derive(Debug)]
pub struct Shares {
    /// Says how to read it.
    pub caption: String,
    /// Each with its name, and a value or a gap for each step.
    pub series: Vec<(String, Vec<Option<f64>>)>,
}
