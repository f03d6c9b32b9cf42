//! The words that graders know. Each language has a file in `lexicon/`, and `en.txt` says what each
//! list is for.

use crate::cues::Cues;

macro_rules! lists {
    ($($name:ident)*) => {
        $(pub(crate) static $name: Cues = Cues::new(stringify!($name));)*

        #[cfg(test)]
        const NAMES: &[&str] = &[$(stringify!($name)),*];
    };
}

lists! {
    ADMISSIONS ADVERBIALS AFTER_LETTER ALIASING ALSO_POSSIBLE ALSO_RIGHT ALTERNATIVES ANSWER_PHRASES
    ANSWER_VERBS APPRAISALS ARTICLES ASIDES ASKS_AN_AMOUNT ASKS_AN_ORDER ASKS_A_COUNT
    ASKS_A_PERCENTAGE ASKS_A_PERSON ASKS_A_PLACE ASKS_A_SPELLING ASKS_A_YEAR ASKS_FOR_ANY
    ASKS_FOR_SEVERAL BEFORE_A_UNIT BESIDE CHATTER CHECKS CLAUSE_BREAKS COMMENTARY_KEYS COMMENTS
    COMPARATIVES COMPOUND_ENDS CONCLUSIONS CONFIRMATIONS CONTINENTAL CONTRASTS COPULAS
    COUNTERFACTUAL CURRENCIES DECLARING DENIALS DENYING DERIVING_ENDS DIRECTIONS DISMISSALS
    DISOWNING DOUBTS ENDORSEMENTS EXTREMES FORMULA_LEADS FORMULA_REMARKS GIVING_UP GLUE HEADINGS
    HEARSAY HYPOTHETICAL INFLECTIONS KEY_LEADS KINDS LETTER_LEADS MAIN_CLAUSES MARKS MATH_JOINTS
    MATH_LINKS MATH_PHRASES MONTHS NAME_CHANGERS NAME_CLASSES NAME_PARTICLES NAMING NEGATIONS
    NONE_LEFT NUMBER_SYSTEMS OFFERING OPENERS OPPOSED OPTION_TITLES OUTCOMES PAST_VERBS PERMUTING PLANS
    PLEASANTRIES POINTERS PROMISES PRONOUNS REJECTIONS RELATIONS REMARKS REMARK_LEADS RESUMPTIONS
    RETRACTIONS ROLES SECOND_THOUGHTS SMALL_WORDS SORTS SPELLINGS STEPS SUPPORT SUPPOSING
    TEXT_FILLERS TITLED_CHECKS TITLES UNITS VERDICTS VERDICT_WORDS WIDENING WORD_AND WORD_BETWEEN WORD_BUT
    WORD_FILLER WORD_FROM WORD_IF WORD_INSTEAD WORD_IS WORD_LABEL WORD_MAYBE WORD_MINUS WORD_MONTH
    WORD_NOT WORD_OF WORD_OPERATOR WORD_OR WORD_PRECISION WORD_PREPOSITION WORD_PRONOUN
    WORD_QUALIFIER WORD_ROUND WORD_SO WORD_THAT WORD_THE WORD_TO WORD_TOTAL WORD_UNABLE
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cues::FILES;

    #[test]
    fn every_list_has_phrases_and_every_phrase_is_in_a_list() {
        let mut gathered = 0;
        for name in NAMES {
            let phrases = Cues::new(name);
            assert!(phrases.split('|').all(|phrase| !phrase.is_empty()), "{name}");
            gathered += phrases.split('|').count();
        }
        let lines = FILES.iter().flat_map(|file| file.lines());
        let written = lines.filter(|line| !line.starts_with(['#', '[']) && !line.is_empty());
        assert_eq!(gathered, written.map(|line| line.split('|').count() - 2).sum::<usize>());
    }
}
