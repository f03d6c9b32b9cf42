//! Whether two expression trees mean the same.

use super::evaluate::{Evaluator, SAMPLES, Value, is_variable, multiply};
use super::parser::{Expr, Op};

/// The longest tuple that is permuted, and the most orders to which more are added.
const MAX_PERMUTED: usize = 4;
const MAX_ORDERS: usize = 100;

/// Rewrites `±` as a list and simple inequalities as intervals, so that each thing has one shape.
pub(super) fn canonical(expr: Expr) -> Expr {
    let has_name =
        |wanted: &str| expr.has(&|part| matches!(part, Expr::Name(name) if name == wanted));
    // In a family of angles, the whole number may be called n or k.
    let is_elsewhere = |it: &Expr| it.has(&|part| *part == Expr::Name("n".into()));
    let renamed =
        (has_name("π") && has_name("n") && !has_name("k")).then(|| with_n_as_k(expr.clone()));
    let expr = renamed.filter(|it| !is_elsewhere(it)).unwrap_or(expr);
    let items = match expr {
        Expr::Node(Op::Set, items) => items,
        lone => vec![lone],
    };
    let both_signs =
        |item: Expr| match item.has(&|part| matches!(part, Expr::Node(Op::EitherSign(_), _))) {
            true => vec![with_sign(&item, true), with_sign(&item, false)],
            false => vec![item],
        };
    let mut items: Vec<Expr> = items
        .into_iter()
        .flat_map(both_signs)
        .map(|item| interval(&item).unwrap_or(item))
        .map(|item| punctured(&item).unwrap_or(item))
        .collect();
    let is_unbounded =
        |item: &Expr| item.has(&|part| matches!(part, Expr::Name(name) if name == "∞"));
    match items.len() {
        1 => items.swap_remove(0),
        _ if items.iter().any(is_unbounded) => Expr::Node(Op::Union, items),
        _ => Expr::Node(Op::Set, items),
    }
}

fn with_n_as_k(expr: Expr) -> Expr {
    let is_turns = |factors: &[Expr]| factors.contains(&Expr::Name("π".into()));
    let renamed = |it: Expr| if it == Expr::Name("n".into()) { Expr::Name("k".into()) } else { it };
    match expr {
        Expr::Node(Op::Product, factors) if is_turns(&factors) => {
            Expr::Node(Op::Product, factors.into_iter().map(renamed).collect())
        }
        Expr::Node(op, items) => Expr::Node(op, items.into_iter().map(with_n_as_k).collect()),
        other => other,
    }
}

fn with_sign(expr: &Expr, upper: bool) -> Expr {
    let Expr::Node(op, items) = expr else { return expr.clone() };
    let op = match op {
        Op::EitherSign(plus) if *plus == upper => Op::Sum,
        Op::EitherSign(_) => Op::Negative,
        other => other.clone(),
    };
    Expr::Node(op, items.iter().map(|item| with_sign(item, upper)).collect())
}

/// An inequality's sides from least to greatest, and whether each sign is strict.
fn ascending<'a>(signs: &[char], items: &'a [Expr]) -> Option<(Vec<&'a Expr>, Vec<bool>)> {
    let (mut items, mut strict): (Vec<_>, Vec<_>) =
        (items.iter().collect(), signs.iter().map(|sign| "<>".contains(*sign)).collect());
    if signs.iter().all(|sign| ">≥".contains(*sign)) {
        items.reverse();
        strict.reverse();
    } else if !signs.iter().all(|sign| "<≤".contains(*sign)) {
        return None;
    }
    Some((items, strict))
}

/// The set that `x \in S`, `x > 3`, `x \ne 0` or `1 < x \le 2` describes.
fn interval(expr: &Expr) -> Option<Expr> {
    let Expr::Node(Op::Relation(signs), items) = expr else { return None };
    if let (['∈'], [_, set]) = (&signs[..], &items[..]) {
        return Some(set.clone());
    }
    let infinity = Expr::Name("∞".into());
    let below = Expr::unary(Op::Negative, infinity.clone());
    if let (['≠'], [x, gap]) = (&signs[..], &items[..])
        && is_variable(x)
        && !gap.has(&is_variable)
    {
        let open = |low, high| Expr::Node(Op::Bracketed('(', ')'), vec![low, high]);
        return Some(Expr::Node(
            Op::Union,
            vec![open(below, gap.clone()), open(gap.clone(), infinity)],
        ));
    }
    let (items, strict) = ascending(signs, items)?;
    let (low, high, open) = match (&items[..], &strict[..]) {
        ([low, x, high], [a, b]) if is_variable(x) => (*low, *high, (*a, *b)),
        ([x, high], [b]) if is_variable(x) => (&below, *high, (true, *b)),
        ([low, x], [a]) if is_variable(x) => (*low, &infinity, (*a, true)),
        _ => return None,
    };
    let brackets = Op::Bracketed(if open.0 { '(' } else { '[' }, if open.1 { ')' } else { ']' });
    (!low.has(&is_variable) && !high.has(&is_variable))
        .then(|| Expr::Node(brackets, vec![low.clone(), high.clone()]))
}

/// An interval less some points inside it, as a union.
fn punctured(expr: &Expr) -> Option<Expr> {
    let Expr::Node(Op::Sum, terms) = expr else { return None };
    let [set, Expr::Node(Op::Negative, gone)] = &terms[..] else { return None };
    let set = interval(set).unwrap_or_else(|| set.clone());
    let Expr::Node(Op::Bracketed(opening, closing), ends) = set else { return None };
    let [mut low, high] = <[Expr; 2]>::try_from(ends).ok()?;
    let points = match gone.first()? {
        Expr::Node(Op::Set, points) => &points[..],
        _ => &gone[..],
    };
    let evaluator = Evaluator::new();
    let place = |point: &Expr| {
        Some(evaluator.value(point, 0).filter(|_| !point.has(&is_variable))?.float().re)
    };
    let mut points: Vec<_> =
        points.iter().map(|it| Some((place(it)?, it))).collect::<Option<_>>()?;
    points.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (mut opening, mut stretches) = (opening, Vec::new());
    for (_, point) in points {
        let low = std::mem::replace(&mut low, point.clone());
        stretches.push(Expr::Node(Op::Bracketed(opening, ')'), vec![low, point.clone()]));
        opening = '(';
    }
    stretches.push(Expr::Node(Op::Bracketed(opening, closing), vec![low, high]));
    Some(Expr::Node(Op::Union, stretches))
}

/// The sides of an equation. What follows `≈` only illustrates the exact value before it.
fn equation(expr: &Expr) -> Option<&[Expr]> {
    let Expr::Node(Op::Relation(signs), items) = expr else { return None };
    signs.iter().all(|sign| "=≈".contains(*sign)).then_some(items)
}

/// The value that an answer such as `x = 2 + 3 = 5` arrives at.
pub(super) fn outcome(expr: &Expr) -> &Expr {
    equation(expr).and_then(<[Expr]>::last).unwrap_or(expr)
}

/// Whether the left side of an equation only names its right side: `x`, `f(x)`, `(x, y)`, `AB/CD`.
pub(super) fn is_name(expr: &Expr) -> bool {
    match expr {
        Expr::Name(_) => true,
        Expr::Node(
            Op::Product | Op::Reciprocal | Op::Ratio | Op::Bracketed(..) | Op::Function("abs"),
            items,
        ) => items.iter().all(is_name),
        _ => false,
    }
}

impl Evaluator {
    pub fn same(&self, key: &Expr, answer: &Expr) -> bool {
        if key == answer {
            return true;
        }
        if self.spend(1).is_none() {
            return false;
        }
        if let Expr::Node(Op::Relation(signs), sides) = key
            && let (['≈'], [exact, _]) = (&signs[..], &sides[..])
            && !exact.has(&is_variable)
            && equation(answer).is_none_or(|sides| sides[0] != *exact)
            && self.same(exact, answer)
        {
            return true;
        }
        match (equation(key), equation(answer)) {
            (Some([a, b]), Some([c, .., d])) => {
                self.proportional((a, b), (c, d), false) || a == c && self.same(b, d)
            }
            (Some([name, .., value]), None) => is_name(name) && self.same(value, answer),
            (None, Some([left, values @ ..])) => {
                let is_unsolved =
                    !is_name(left) && left.has(&is_variable) && values == [Expr::Number(0.into())];
                let approximates = match answer {
                    Expr::Node(Op::Relation(signs), _) => signs.ends_with(&['≈']),
                    _ => false,
                };
                let sides = [left].into_iter().chain(values).rev();
                !is_unsolved
                    && sides.take(1 + usize::from(approximates)).any(|side| self.same(key, side))
            }
            _ => self.same_shape(key, answer).unwrap_or_else(|| self.same_value(key, answer)),
        }
    }

    /// Compares structures. `None` leaves it to their values.
    fn same_shape(&self, key: &Expr, answer: &Expr) -> Option<bool> {
        use Expr::Node;
        Some(match (key, answer) {
            (Node(Op::Set, a), Node(Op::Set, b)) if is_paired_by_order(a, b) => self.ordered(a, b),
            (Node(Op::Sum, _), Node(Op::Sum, _))
                if is_antiderivative(key) && is_antiderivative(answer) =>
            {
                self.same_value(key, answer) || self.differ_by_a_constant(key, answer)
            }
            (Node(Op::Set, a), Node(Op::Set, b)) | (Node(Op::Union, a), Node(Op::Union, b)) => {
                self.unordered(a, b)
            }
            (Node(Op::Union, a), Node(Op::Set, b)) | (Node(Op::Set, a), Node(Op::Union, b)) => {
                self.unordered(a, b)
            }
            (Node(Op::Bracketed('(', ')'), a), Node(Op::Set, b)) => {
                (b.len() > 2 || b.iter().all(|item| equation(item).is_some())) && self.ordered(a, b)
            }
            (Node(Op::Set, a), Node(Op::Bracketed('(', ')'), b)) => {
                (a.len() > 2 || a.iter().all(|item| equation(item).is_some())) && self.ordered(a, b)
            }
            (Node(Op::Matrix, a), Node(Op::Bracketed(..), b))
            | (Node(Op::Bracketed(..), a), Node(Op::Matrix, b)) => {
                let rows = |rows: &[Expr]| rows.iter().map(as_tuple).collect::<Vec<_>>();
                self.ordered(&rows(a), &rows(b))
            }
            (Node(Op::Relation(s), a), Node(Op::Relation(t), b)) if s != t || a.len() == 2 => {
                match (ascending(s, a), ascending(t, b)) {
                    (Some((a, s)), Some((b, t))) if a.len() == 2 && s == t => {
                        self.proportional((a[0], a[1]), (b[0], b[1]), true)
                    }
                    _ => s == t && self.ordered(a, b),
                }
            }
            (
                Node(op @ (Op::Bracketed(..) | Op::Matrix | Op::Ratio | Op::Relation(_)), a),
                Node(other, b),
            ) if op == other => self.ordered(a, b),
            (Node(Op::Percent, a), Node(Op::Percent, b)) => self.ordered(a, b),
            (Node(Op::Percent, a), other) | (other, Node(Op::Percent, a))
                if self.same(a.first()?, other) =>
            {
                true
            }
            (Node(Op::Ratio, a), other) | (other, Node(Op::Ratio, a)) if a.len() == 2 => self
                .same_value(
                    &Node(
                        Op::Product,
                        vec![a[0].clone(), Expr::unary(Op::Reciprocal, a[1].clone())],
                    ),
                    other,
                ),
            _ => return None,
        })
    }

    fn ordered(&self, key: &[Expr], answer: &[Expr]) -> bool {
        key.len() == answer.len() && key.iter().zip(answer).all(|(a, b)| self.same(a, b))
    }

    fn unordered(&self, key: &[Expr], answer: &[Expr]) -> bool {
        let mut unmatched: Vec<&Expr> = answer.iter().collect();
        let mut take = |item| {
            unmatched
                .iter()
                .position(|other| self.same(item, other))
                .map(|at| unmatched.swap_remove(at))
        };
        key.len() == answer.len() && key.iter().all(|item| take(item).is_some())
    }

    fn same_value(&self, a: &Expr, b: &Expr) -> bool {
        let either = |test: &dyn Fn(&Expr) -> bool| a.has(&test) || b.has(&test);
        let samples = match either(&is_variable) {
            false => 1,
            // Identities of roots and logarithms are meant for positive values, so only |x| calls
            // for a negative one.
            true => {
                SAMPLES
                    - u64::from(!either(&|part| matches!(part, Expr::Node(Op::Function("abs"), _))))
            }
        };
        // However many digits a decimal has, it is not an irrational number.
        let is_long_decimal =
            either(&|part| matches!(part, Expr::Number(number) if number.decimals() > Some(7)));
        let agree = |(a, b): (Value, Value)| {
            a.equals(&b)
                && !(is_long_decimal
                    && matches!(
                        (a, b),
                        (Value::Float(_), Value::Exact(_)) | (Value::Exact(_), Value::Float(_))
                    ))
        };
        let mut verdicts = (0..samples)
            .filter_map(|sample| self.value(a, sample).zip(self.value(b, sample)))
            .map(agree)
            .peekable();
        verdicts.peek().is_some() && verdicts.all(|agrees| agrees) && self.spend(1).is_some()
    }

    fn differ_by_a_constant(&self, a: &Expr, b: &Expr) -> bool {
        let value = |expr, sample| self.value(expr, sample).map(|it| it.float());
        let gaps = (0..SAMPLES - 1).map(|sample| Some(value(a, sample)? - value(b, sample)?));
        gaps.collect::<Option<Vec<_>>>()
            .is_some_and(|gaps| gaps.iter().all(|gap| (gap - gaps[0]).norm() < 1e-9))
    }

    /// Whether left minus right of one relation is a constant multiple of the other's.
    fn proportional(&self, a: (&Expr, &Expr), b: (&Expr, &Expr), positively: bool) -> bool {
        let difference = |(left, right): (&Expr, &Expr)| {
            Expr::Node(Op::Sum, vec![left.clone(), Expr::unary(Op::Negative, right.clone())])
        };
        let (a, b) = (difference(a), difference(b));
        let points: Option<Vec<_>> = (0..SAMPLES - 1)
            .map(|sample| self.value(&a, sample).zip(self.value(&b, sample)))
            .collect();
        let Some([(a0, b0), rest @ ..]) = points.as_deref() else { return false };
        let factor = a0.float() / b0.float();
        let scales = |(a, b): &(Value, Value)| {
            multiply(a, b0).zip(multiply(b, a0)).is_some_and(|(x, y)| x.equals(&y))
        };
        a.has(&is_variable)
            && factor.is_finite()
            && factor.norm() > 0.0
            && (!positively || factor.re > 0.0)
            && rest.iter().all(scales)
    }
}

/// Whether one list gives bare values, and the other names a different thing with each of them.
/// `x_1` and `x_2` are two solutions for one thing.
fn is_paired_by_order(a: &[Expr], b: &[Expr]) -> bool {
    let thing = |item: &Expr| match equation(item)?.first()? {
        Expr::Name(name) => Some(Expr::Name(name.split('_').next()?.into())),
        other => Some(other.clone()),
    };
    let is_bare = |items: &[Expr]| items.iter().all(|item| equation(item).is_none());
    let names_several = |items: &[Expr]| {
        let things: Option<Vec<_>> = items.iter().map(thing).collect();
        things.is_some_and(|things| things.windows(2).all(|pair| pair[0] != pair[1]))
    };
    is_bare(a) && names_several(b) || is_bare(b) && names_several(a)
}

/// Whether a sum ends with a constant of integration. Beside other capitals, C is one of them.
fn is_antiderivative(expr: &Expr) -> bool {
    let Expr::Node(Op::Sum, terms) = expr else { return false };
    let is_capital =
        |it: &Expr| matches!(it, Expr::Name(name) if name.starts_with(char::is_uppercase));
    terms.split_last().is_some_and(|(last, rest)| {
        *last == Expr::Name("C".into())
            && rest.iter().any(|term| term.has(&is_variable))
            && !rest.iter().any(|term| term.has(&is_capital))
    })
}

/// A list of tuples, with every other order of each.
pub(super) fn permuted(expr: Expr) -> Option<Expr> {
    let tuples = match expr {
        Expr::Node(Op::Set, tuples) => tuples,
        lone => vec![lone],
    };
    let mut all: Vec<Expr> = Vec::new();
    for tuple in tuples.iter().map(outcome) {
        let Expr::Node(op @ Op::Bracketed('(', ')'), items) = tuple else { return None };
        if items.len() > MAX_PERMUTED || all.len() > MAX_ORDERS {
            return None;
        }
        let mut orders = vec![Vec::new()];
        for (count, item) in items.iter().enumerate() {
            let with_item = |order: Vec<Expr>| {
                (0..=count).map(move |at| {
                    [&order[..at], std::slice::from_ref(item), &order[at..]].concat()
                })
            };
            orders = orders.into_iter().flat_map(with_item).collect();
        }
        for order in orders.into_iter().map(|order| Expr::Node(op.clone(), order)) {
            if !all.contains(&order) {
                all.push(order);
            }
        }
    }
    Some(Expr::Node(Op::Set, all))
}

fn as_tuple(row: &Expr) -> Expr {
    match row {
        Expr::Node(Op::Bracketed(..), items) => Expr::Node(Op::Bracketed('(', ')'), items.clone()),
        other => other.clone(),
    }
}
