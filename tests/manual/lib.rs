//! Compiles and runs the Rust in the README and `docs/`.

#![cfg(doctest)]

#[doc = include_str!("../../README.md")]
struct Readme;

#[doc = include_str!("../../docs/framework/tutorial.md")]
struct Tutorial;

#[doc = include_str!("../../docs/framework/cookbook.md")]
struct Cookbook;

#[doc = include_str!("../../docs/framework/hosts.md")]
struct Hosts;

#[doc = include_str!("../../docs/framework/shipping.md")]
struct Shipping;

#[doc = include_str!("../../docs/framework/extensions.md")]
struct Extensions;

#[doc = include_str!("../../docs/framework/run-time.md")]
struct RunTime;

#[doc = include_str!("../../docs/framework/guards.md")]
struct Guards;

#[doc = include_str!("../../docs/framework/how-it-works.md")]
struct HowItWorks;

#[doc = include_str!("../../docs/plugins/hosting.md")]
struct HostingPlugins;
