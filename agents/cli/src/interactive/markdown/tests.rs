use super::*;

const BLOCKS: [&str; 16] = [
    "# A heading\n",
    "Setext\n======\n",
    "Some *words* that **go on for long enough** to be wrapped,\n#not a heading, and 日本語のテキストも入っています。\n",
    "- one\n- two, which is long enough to be wrapped\n  - inner\n",
    "1. first\n\n   more of it\n\n2. second\n   ```\n   code\n   ```\n",
    "- tight\n  ```\n  code\n  ```\n- still\n\n- loose now\n",
    "> quoted\n> - item\n>\n> again\n",
    "```rust\nfn main() {\n\n    println!(\"a line that is too long for a narrow screen\");\n}\n```\n",
    "    indented\n\n    code\n",
    "| a | b |\n|---|--:|\n| one | 2 |\n| a much longer cell than the rest | 30 |\n",
    "---\n",
    "<div>\nhtml\n</div>\n",
    "[unused]: https://example.com\n",
    "A [link](https://example.com) and `code`.\n",
    "-\n- after an empty item\n",
    "Windows\r\nline ends\r\n",
];

fn texts(rows: &[Line]) -> Vec<String> {
    rows.iter().map(|row| row.text().trim_end().to_owned()).collect()
}

#[test]
fn however_the_text_is_cut_the_rows_are_those_of_the_whole_and_fit() {
    let mut random = fastrand::Rng::with_seed(7);
    for _ in 0..150 {
        let text = String::from_iter((0..5).flat_map(|_| [BLOCKS[random.usize(..BLOCKS.len())], "\n"]));
        let (width, characters) = (random.usize(20..60), Vec::from_iter(text.chars()));
        let (mut stream, mut streamed) = (Stream::default(), Vec::new());
        for piece in characters.chunks(random.usize(1..12)) {
            stream.push(&String::from_iter(piece));
            streamed.extend(stream.advance(width));
        }
        streamed.extend(stream.finish(width));
        assert_eq!(texts(&streamed), texts(&rows(&text, width)), "{text}");
        assert!(streamed.iter().all(|row| row.width() <= width), "{text}");
    }
}

#[test]
fn the_bytes_that_are_rendered_grow_as_the_text_does() {
    for (opening, piece) in [("", "word "), ("```\n", "code\n")] {
        let work = |kibibytes: usize| {
            let (mut stream, mut work) = (Stream::default(), 0);
            stream.push(opening);
            for _ in 0..kibibytes {
                let before = stream.rendered;
                stream.push(&piece.repeat(205));
                stream.advance(80);
                work += if stream.rendered == before { 0 } else { stream.rendered };
            }
            work
        };
        // Rendering all of it each time would come to 48 times the text.
        assert!(work(96) < (GROWTH_DIVISOR + 1) * (96 << 10), "{piece:?}");
    }
}

#[test]
fn a_table_is_aligned_then_wrapped_then_listed_as_it_gets_less_room() {
    let table = "| Name | Note | Count |\n|-|-|-:|\n| 日本 | two words more | 7 |\n";
    let wide = ["Name  Note            Count", "────  ──────────────  ─────", "日本  two words more      7"];
    assert_eq!(texts(&rows(table, 40)), wide);
    assert_eq!(texts(&rows(table, 23))[2..], ["日本  two words       7", "      more"]);
    assert_eq!(texts(&rows(table, 20)), ["Name: 日本", "Note: two words more", "Count: 7"]);
}

#[test]
fn deep_nesting_still_shows_the_text() {
    for nesting in ["> ", "- "] {
        let shown = rows(&format!("{}core", nesting.repeat(5_000)), 40);
        assert!(matches!(&shown[..], [row] if row.text().ends_with("core") && row.width() <= 40), "{shown:?}");
    }
}
