//! Words that stand around every key of a table, as in `Total: 12 kg.`, and so are no part of any.

/// Fewer keys than this may start alike by chance.
const FEWEST_KEYS: usize = 4;

#[derive(Default)]
pub(super) struct Frame {
    lead: String,
    end: String,
}

impl Frame {
    pub(super) fn of<'k>(keys: impl Iterator<Item = &'k str> + Clone) -> Option<Frame> {
        let first = keys.clone().next()?.trim();
        let lead = first.split_inclusive([':', '：']).next()?;
        let is_a_label = lead.len() < first.len()
            && lead.chars().filter(|it| it.is_alphabetic()).count() > 1
            && !lead.contains(|it: char| it.is_ascii_digit() || it == '\n')
            && (!lead.is_ascii() || first[lead.len()..].starts_with(' '));
        let fits =
            |key: &str| key.trim().strip_prefix(lead).is_some_and(|it| !it.contains([':', '：']));
        if !is_a_label || keys.clone().nth(FEWEST_KEYS - 1).is_none() || !keys.clone().all(fits) {
            return None;
        }
        let is_digit = |it: char| it.is_ascii_digit();
        let is_amount = !first[lead.len()..].split(is_digit).next()?.contains(char::is_alphabetic);
        let unit = first.rfind(is_digit).map(|at| &first[at + 1..]).filter(|_| is_amount);
        let is_shared = |end: &&str| keys.clone().all(|key| key.trim().ends_with(end));
        let end = unit.into_iter().chain([".", "。"]).find(is_shared).unwrap_or_default();
        Some(Frame { lead: lead.to_owned(), end: end.to_owned() })
    }

    /// What it stands around, if the table has one.
    pub(super) fn inside<'k>(&self, key: &'k str) -> Option<&'k str> {
        let lead = Some(&self.lead).filter(|lead| !lead.is_empty())?;
        Some(key.trim().strip_prefix(lead)?.strip_suffix(&self.end)?.trim())
    }
}
