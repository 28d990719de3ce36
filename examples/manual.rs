//! Compiles and runs the Rust in the README and `docs/`.

#![cfg(doctest)]

#[doc = include_str!("../README.md")]
struct Readme;

#[doc = include_str!("../docs/hosts.md")]
struct Hosts;

#[doc = include_str!("../docs/extensions.md")]
struct Extensions;

#[doc = include_str!("../docs/run-time.md")]
struct RunTime;

#[doc = include_str!("../docs/hosting-plugins.md")]
struct HostingPlugins;
