//! Modules in the text format, so that no test needs a compiler for wasm32.

use serde_json::{Value, json};

/// A body may use these, and the imports. Each index is that of a parameter.
const PRELUDE: &str = r#"
  (import "hookpoint" "get" (func $get (param i32 i32 i32) (result i32)))
  (import "hookpoint" "set" (func $set (param i32 i32 i32 i32 i32)))
  (import "hookpoint" "answer" (func $answer (param i32 i32)))
  (import "hookpoint" "fail" (func $fail (param i32 i32)))
  (import "hookpoint" "call" (func $call (param i32 i32 i32 i32) (result i32)))
  (import "hookpoint" "log" (func $log (param i32 i32)))
  (import "hookpoint" "abort" (func $abort (param i32 i32)))
  (memory (export "memory") 2)
  (global $stack (mut i32) (i32.const 1024))
  (global $count (mut i32) (i32.const 0))

  ;; The place and length of a parameter's text, which the next one overwrites.
  (func $text (param $index i32) (result i32 i32)
    (i32.const 65536) (call $get (local.get $index) (i32.const 65536) (i32.const 30000)))
  (func $replace (param i32 i32 i32) (call $set (local.get 0) (local.get 1) (local.get 2) (i32.const 0) (i32.const 0)))

  ;; Adds a text to the list or string at `index`, before its last byte.
  (func $insert (param $index i32) (param $new i32) (param $size i32) (param $is_item i32) (local $end i32) (local $last i32)
    (local.set $end (i32.add (i32.const 99999) (call $get (local.get $index) (i32.const 100000) (i32.const 30000))))
    (local.set $last (i32.load8_u (local.get $end)))
    (if (i32.and (local.get $is_item) (i32.gt_u (local.get $end) (i32.const 100001)))
      (then (i32.store8 (local.get $end) (i32.const 44)) (local.set $end (i32.add (local.get $end) (i32.const 1)))))
    (memory.copy (local.get $end) (local.get $new) (local.get $size))
    (i32.store8 (local.tee $end (i32.add (local.get $end) (local.get $size))) (local.get $last))
    (call $replace (local.get $index) (i32.const 100000) (i32.sub (local.get $end) (i32.const 99999))))
  (func $append (param i32 i32) (call $insert (i32.const 0) (local.get 0) (local.get 1) (i32.const 1)))

  ;; Whether a parameter's text has these bytes.
  (func $has (param $index i32) (param $wanted i32) (param $size i32) (result i32) (local $at i32) (local $end i32) (local $same i32)
    (call $text (local.get $index)) (local.set $end) (local.tee $at) (local.set $end (i32.add (local.get $end)))
    (loop $search
      (if (i32.eq (local.get $same) (local.get $size)) (then (return (i32.const 1))))
      (if (i32.ge_u (i32.add (local.get $at) (local.get $same)) (local.get $end)) (then (return (i32.const 0))))
      (if (i32.eq (i32.load8_u (i32.add (local.get $at) (local.get $same))) (i32.load8_u (i32.add (local.get $wanted) (local.get $same))))
        (then (local.set $same (i32.add (local.get $same) (i32.const 1))))
        (else (local.set $same (i32.const 0)) (local.set $at (i32.add (local.get $at) (i32.const 1)))))
      (br $search))
    (unreachable))

  ;; The first byte of the first parameter.
  (func $first (result i32) (drop (call $text (i32.const 0))) (i32.load8_u))
  (func $is_set (result i32) (i32.ne (call $first) (i32.const 48)))

  ;; Answers with what the host's function of this name makes of the first parameter.
  (func $relay (param i32 i32)
    (if (call $call (local.get 0) (local.get 1) (call $text (i32.const 0))) (then (call $abort (call $text (i32.const -1)))))
    (call $answer (call $text (i32.const -1))))
"#;

/// A module with these declarations, each with the body of its export. In a body, `«text»` gives a place and a length.
pub fn text_of(extensions: &[(Value, String)]) -> String {
    let escaped = |text: &str| String::from_iter(text.bytes().map(|byte| format!("\\{byte:02x}")));
    let (mut functions, mut section, mut data) = (String::new(), String::new(), String::new());
    for (number, (fields, body)) in extensions.iter().enumerate() {
        let mut declaration = json!({ "interface": 1, "export": format!("e{number}"), "name": format!("e{number}") });
        declaration.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        section += &declaration.to_string();
        functions += &format!("(func $e{number} (export \"e{number}\") ");
        for (index, piece) in body.split(['«', '»']).enumerate() {
            if index % 2 == 0 {
                functions += piece;
            } else {
                functions += &format!("(i32.const {}) (i32.const {})", 1024 + data.len(), piece.len());
                data += piece;
            }
        }
        functions += ")\n";
    }
    let (data, section) = (escaped(&data), escaped(&section));
    format!("(module {PRELUDE} {functions} (data (i32.const 1024) \"{data}\") (@custom \"hookpoint\" \"{section}\"))")
}

pub fn module(extensions: &[(Value, String)]) -> Vec<u8> {
    wat::parse_str(text_of(extensions)).unwrap()
}
