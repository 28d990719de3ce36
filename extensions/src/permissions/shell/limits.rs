//! How much work one line may cause. What lies beyond a limit is never allowed, and matches every restriction.

/// No pattern allows a line longer than this, since nobody would read such a line.
pub const LONGEST_PLAIN: usize = 10_000;
pub const LONGEST_LINE: usize = 1 << 20;
/// How deep groups, substitutions and quoted scripts may nest.
pub const DEEPEST: usize = 32;
/// A variable with a longer value counts as unknown, so that `a=$a$a` cannot fill the memory.
pub const LONGEST_VALUE: usize = 256;
/// How much text the variables of a line may stand for in all.
pub const MOST_EXPANDED_BYTES: usize = 1 << 20;
/// How much quoted text is searched for paths, counting each layer of quotes.
pub const MOST_QUOTED_BYTES: usize = 8 << 20;
/// How many folders a line may be in, after each `cd` that may or may not have worked.
pub const MOST_FOLDERS: usize = 256;
pub const MOST_PATHS: usize = 100_000;
/// How many names on the disk the globs of a line may be compared with.
pub const MOST_NAMES: usize = 1_000_000;
/// How many words the braces of one word may stand for.
pub const MOST_ALTERNATIVES: usize = 1024;
