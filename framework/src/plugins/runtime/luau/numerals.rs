//! Finding a number in a script's source that is meant to be a big integer.
//!
//! Luau rounds such a number, and `==` between a number and a `BigInteger` is false without asking either. No
//! metamethod can change that, so the mistake has to be found in the source.

use super::big_integer::EXACT;

#[derive(Clone, Copy, PartialEq)]
enum Token<'a> {
    Numeral(&'a str),
    /// One of `+`, `-`, `*` and `^`.
    Operator(char),
    /// Any other operator that binds more tightly than `==`.
    OtherOperator,
    Equality,
    Other,
}

/// `source` must be valid Luau. The error begins with the line's number.
pub fn check(source: &str) -> Result<(), String> {
    let (offsets, tokens): (Vec<_>, Vec<_>) = Scanner { source, at: 0, braces: Vec::new() }.unzip();
    for (index, token) in tokens.iter().enumerate() {
        let cause = match token {
            Token::Numeral(numeral) if integer(numeral).is_some_and(|integer| integer > EXACT as u128) => {
                format!("{numeral:.40} is above 2^53, where a number is not exact and never equals a `BigInteger`")
            }
            Token::Equality
                if is_big(operand_before(&tokens[..index])) || is_big(operand_after(&tokens[index + 1..])) =>
            {
                "this compares with a number above 2^53, which never equals a `BigInteger`".to_owned()
            }
            _ => continue,
        };
        let line = 1 + source[..offsets[index]].matches('\n').count();
        return Err(format!("{line}: {cause}; write the integer as hookpoint.integer(\"DIGITS\")"));
    }
    Ok(())
}

/// The value of a numeral that has no fraction and no exponent.
fn integer(numeral: &str) -> Option<u128> {
    let digits = numeral.replace('_', "").to_ascii_lowercase();
    let (digits, radix) = match digits.split_at_checked(2) {
        Some(("0x", digits)) => (digits, 16),
        Some(("0b", digits)) => (digits, 2),
        _ => (&*digits, 10),
    };
    u128::from_str_radix(digits, radix).ok()
}

fn is_arithmetic(token: &Token<'_>) -> bool {
    matches!(token, Token::Numeral(_) | Token::Operator(_))
}

/// The operand at the end of `tokens`, if it is all numerals and simple operators.
fn operand_before<'a>(tokens: &'a [Token<'a>]) -> Option<&'a [Token<'a>]> {
    let length = tokens.iter().rev().take_while(|token| is_arithmetic(token)).count();
    let (rest, operand) = tokens.split_at(tokens.len() - length);
    (matches!(operand.first(), Some(Token::Numeral(_))) && rest.last() != Some(&Token::OtherOperator))
        .then_some(operand)
}

/// The operand at the start of `tokens`, if it is all numerals and simple operators.
fn operand_after<'a>(tokens: &'a [Token<'a>]) -> Option<&'a [Token<'a>]> {
    let (operand, rest) = tokens.split_at(tokens.iter().take_while(|token| is_arithmetic(token)).count());
    (matches!(operand.last(), Some(Token::Numeral(_))) && rest.first() != Some(&Token::OtherOperator))
        .then_some(operand)
}

/// Whether the operand is in the range of the host's big integers.
fn is_big(operand: Option<&[Token<'_>]>) -> bool {
    let Some(operand) = operand else { return false };
    let terms = operand.chunk_by(|_, next| !matches!(next, Token::Operator('+' | '-')));
    // The sum is taken in integers, since 2^53 + 1 would be rounded down.
    let sum = terms.map(|term| term_value(term) as i128).fold(0, i128::saturating_add);
    (EXACT as u128 + 1..=1 << 64).contains(&sum.unsigned_abs())
}

fn term_value(term: &[Token<'_>]) -> f64 {
    let value = |token: &Token<'_>| match token {
        Token::Numeral(numeral) => {
            integer(numeral).map(|it| it as f64).or_else(|| numeral.replace('_', "").parse().ok())
        }
        _ => None,
    };
    let power = |factor: &[Token<'_>]| factor.iter().filter_map(value).rev().reduce(|power, base| base.powf(power));
    let product: f64 = term.split(|token| *token == Token::Operator('*')).map(|it| power(it).unwrap_or(0.0)).product();
    if term[0] == Token::Operator('-') { -product } else { product }
}

/// Splits source into tokens with their offsets, and skips comments and the text of strings.
struct Scanner<'a> {
    source: &'a str,
    at: usize,
    /// For each open brace, whether it is that of an interpolated string.
    braces: Vec<bool>,
}

impl<'a> Iterator for Scanner<'a> {
    type Item = (usize, Token<'a>);

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            self.skip_while(char::is_whitespace);
            if !self.skip("--") {
                break;
            }
            if !self.skip_long_brackets() {
                self.skip_while(|it| it != '\n');
            }
        }
        let start = self.at;
        Some((start, self.token()?))
    }
}

impl<'a> Scanner<'a> {
    fn rest(&self) -> &'a str {
        &self.source[self.at..]
    }

    fn take(&mut self) -> Option<char> {
        self.rest().chars().next().inspect(|taken| self.at += taken.len_utf8())
    }

    fn skip(&mut self, text: &str) -> bool {
        self.rest().strip_prefix(text).inspect(|_| self.at += text.len()).is_some()
    }

    fn skip_while(&mut self, is_skipped: impl Fn(char) -> bool) {
        self.at = self.source.len() - self.rest().trim_start_matches(is_skipped).len();
    }

    fn token(&mut self) -> Option<Token<'a>> {
        let is_word = |it: char| it.is_alphanumeric() || it == '_';
        if self.skip_long_brackets() {
            return Some(Token::Other);
        } else if self.skip("==") || self.skip("~=") {
            return Some(Token::Equality);
        } else if self.skip("..") {
            return Some(Token::OtherOperator);
        }
        let start = self.at;
        match self.take()? {
            first
                if first.is_ascii_digit()
                    || first == '.' && self.rest().starts_with(|it: char| it.is_ascii_digit()) =>
            {
                self.skip_while(|it| it.is_ascii_digit() || matches!(it, '.' | '_'));
                let _ = ["e-", "e+", "E-", "E+"].iter().any(|exponent| self.skip(exponent));
                self.skip_while(is_word);
                return Some(Token::Numeral(&self.source[start..self.at]));
            }
            operator @ ('+' | '-' | '*' | '^') => return Some(Token::Operator(operator)),
            '/' | '%' => return Some(Token::OtherOperator),
            quote @ ('"' | '\'' | '`') => self.skip_string(quote),
            '{' => self.braces.push(false),
            '}' if self.braces.pop() == Some(true) => self.skip_string('`'),
            first if is_word(first) => self.skip_while(is_word),
            _ => {}
        }
        Some(Token::Other)
    }

    /// Skips to the end of a string, or to the next expression in an interpolated one.
    fn skip_string(&mut self, quote: char) {
        while let Some(next) = self.take().filter(|next| *next != quote) {
            if next == '\\' && self.skip("u{") {
                self.skip_while(|it| it != '}');
            } else if next == '\\' {
                self.take();
            } else if next == '{' && quote == '`' {
                return self.braces.push(true);
            }
        }
    }

    /// Skips a text such as `[==[ … ]==]`, if one begins here.
    fn skip_long_brackets(&mut self) -> bool {
        let Some(inside) = self.rest().strip_prefix('[') else { return false };
        let level = inside.len() - inside.trim_start_matches('=').len();
        let Some(text) = inside[level..].strip_prefix('[') else { return false };
        let after = text.split_once(&format!("]{}]", "=".repeat(level))).map_or("", |(_, after)| after);
        self.at = self.source.len() - after.len();
        true
    }
}
