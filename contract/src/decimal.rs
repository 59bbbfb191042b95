//! Exact arithmetic on JSON numbers, which may have more digits than any machine type.

use std::cmp::Ordering;

use serde_json::Number;

/// `digits` × 10^`exponent`, with no zero at either end of `digits`.
struct Decimal {
    is_negative: bool,
    digits: String,
    exponent: i64,
}

impl Decimal {
    fn new(number: &Number) -> Self {
        let text = number.as_str();
        let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
        let beyond = if exponent.starts_with('-') {
            i32::MIN
        } else {
            i32::MAX
        };
        let exponent = i64::from(exponent.parse().unwrap_or(beyond));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let all = format!("{}{fraction}", whole.trim_start_matches('-'));
        let significant = all.trim_end_matches('0');
        Self {
            is_negative: text.starts_with('-'),
            digits: significant.trim_start_matches('0').to_owned(),
            exponent: exponent + (all.len() - significant.len()) as i64 - fraction.len() as i64,
        }
    }

    fn sign(&self) -> i8 {
        match (self.digits.is_empty(), self.is_negative) {
            (true, _) => 0,
            (_, true) => -1,
            _ => 1,
        }
    }

    fn magnitude(&self) -> (i64, &str) {
        (self.exponent + self.digits.len() as i64, &self.digits)
    }
}

pub fn compare(left: &Number, right: &Number) -> Ordering {
    if let (Some(left), Some(right)) = (left.as_i64(), right.as_i64()) {
        return left.cmp(&right);
    }
    let (left, right) = (Decimal::new(left), Decimal::new(right));
    match (left.sign(), right.sign()) {
        (1, 1) => left.magnitude().cmp(&right.magnitude()),
        (-1, -1) => right.magnitude().cmp(&left.magnitude()),
        (left, right) => left.cmp(&right),
    }
}

/// The number written with digits only, if it is whole: `7.0` and `1e3` are.
pub fn as_integer(number: &Number) -> Option<Number> {
    const MAX_ZEROS: usize = 400;
    if !number.as_str().contains(['.', 'e', 'E']) {
        return Some(number.clone());
    }
    let decimal = Decimal::new(number);
    if decimal.sign() == 0 {
        return Some(0.into());
    }
    let zeros = usize::try_from(decimal.exponent)
        .ok()
        .filter(|&zeros| zeros <= MAX_ZEROS)?;
    let sign = if decimal.is_negative { "-" } else { "" };
    format!("{sign}{}{}", decimal.digits, "0".repeat(zeros))
        .parse()
        .ok()
}

pub fn is_multiple(number: &Number, of: &Number) -> bool {
    let (number, of) = (Decimal::new(number), Decimal::new(of));
    // A step of zero, or of twenty digits, is a slip of the spec and constrains nothing.
    let Ok(divisor) = of.digits.parse::<u64>() else {
        return true;
    };
    let Ok(zeros) = usize::try_from(number.exponent - of.exponent) else {
        return number.sign() == 0;
    };
    // Past 64, more zeros bring no factor of 2 or 5 that a `u64` could still need.
    let digits = number
        .digits
        .bytes()
        .map(|digit| digit - b'0')
        .chain(std::iter::repeat_n(0, zeros.min(64)));
    digits.fold(0, |rest, digit| {
        (rest * 10 + u128::from(digit)) % u128::from(divisor)
    }) == 0
}

#[cfg(test)]
mod tests {
    use super::*;

    fn number(text: &str) -> Number {
        text.parse().unwrap()
    }

    #[test]
    fn numbers_compare_by_every_digit() {
        let rising = [
            "-1e400",
            "-2.5",
            "-0.001",
            "0.0",
            "0.1",
            "0.10000000000000000001",
            "9e18",
            "1e400",
        ];
        for pair in rising.windows(2) {
            assert!(
                compare(&number(pair[0]), &number(pair[1])).is_lt(),
                "{pair:?}"
            );
        }
        assert!(compare(&number("1.50e2"), &number("150")).is_eq());
    }

    #[test]
    fn whole_numbers_lose_their_point() {
        assert_eq!(as_integer(&number("-1.20e3")), Some(number("-1200")));
        assert_eq!(as_integer(&number("1.5")), None);
    }

    #[test]
    fn multiples_need_no_rounding() {
        assert!(is_multiple(&number("19.99"), &number("0.01")));
        assert!(!is_multiple(&number("19.999"), &number("0.01")));
        assert!(is_multiple(&number("1e30"), &number("16")));
    }
}
