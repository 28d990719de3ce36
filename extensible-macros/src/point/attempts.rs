//! The loop of a call: extensions and the body in turn, until the result is final.
//!
//! If it can, a point runs both phases from a single call site, since each one adds compile time. It cannot if its
//! result is hidden, or if the body consumes an argument: rustc must then see that the argument is not used again.

use proc_macro2::TokenStream;

use super::local::{Local, Moment};
use super::{frame, generic};
use crate::model::Point;
use crate::names::ours;

/// `body` is an expression that runs the body inside its wrappers.
pub fn expand(point: &Point, locals: &[Local], body: &TokenStream) -> TokenStream {
    let private = &point.private;
    let before = before_body(point, locals);
    let after = after_body(point, locals);
    let of_views =
        point.views.iter().map(|view| generic::declare(point, view, locals.get(view.place).map(Local::name)));
    ours! {
        #(#of_views)*
        let mut __newest = #private::Newest::NONE;
        'call: loop {
            if let ::core::option::Option::Some(__run) = &mut __run { #before }
            let __result = { #body };
            let ::core::option::Option::Some(__run) = &mut __run else { break 'call __result };
            #after
        }
    }
}

/// Statements that run extensions, and fall through only when the body is due.
fn before_body(point: &Point, locals: &[Local]) -> TokenStream {
    let private = &point.private;
    let mut run = run(point);
    let frame = if point.views.is_empty() {
        let frame = frame::at(Moment::Before, point, locals);
        ours!(let mut __frame = #frame;)
    } else {
        run = ours!({
            let __so_far = #run;
            if __run.needs_frame() {
                __newest = #private::Newest::so_far(__so_far);
                continue 'call;
            }
            __so_far
        });
        frame::with_views(point, locals)
    };
    let result = if point.shows_result() {
        ours!(__final)
    } else {
        ours!(#private::Veil::unveil(__final, ::core::option::Option::None))
    };
    let finish = finish(&run, &result);
    let otherwise = if point.is_async() { wait(point) } else { ours!(#private::Newest::NONE) };
    ours! {
        #frame
        #finish
        if !__run.begin_body() {
            __newest = #otherwise;
            continue 'call;
        }
    }
}

/// Statements that take `__result`, and end the call or set `__newest` for the next round.
fn after_body(point: &Point, locals: &[Local]) -> TokenStream {
    let private = &point.private;
    let frame = frame::at(Moment::After, point, locals);
    let newest = ours!(#private::Newest::of(__result));
    if !point.shows_result() {
        let finish = finish(&ours!(#private::end_hidden(__run, &mut #frame, __result)), &ours!(__final));
        return match point.loops() {
            true => ours!(#finish #private::cold_path(); __newest = #private::Newest::NONE;),
            false => ours!(#finish #private::ruled_out()),
        };
    }
    if point.loops() {
        return ours!(__newest = #newest;);
    }
    let finish = finish(&run(point), &ours!(__final));
    if point.is_async() {
        let wait = wait(point);
        ours!(let mut __frame = #frame; let mut __newest = #newest; loop { #finish __newest = #wait; })
    } else {
        ours!(let mut __frame = #frame; let __newest = #newest; #finish #private::ruled_out())
    }
}

fn finish(run: &TokenStream, result: &TokenStream) -> TokenStream {
    ours!(if let ::core::option::Option::Some(__final) = #run { break 'call #result; })
}

fn run(point: &Point) -> TokenStream {
    let private = &point.private;
    let parked = if point.is_async() { ours!(__parked) } else { ours!(#private::ParksNothing) };
    ours!(#private::run(__run, &mut __frame, __newest, &mut #parked))
}

fn wait(point: &Point) -> TokenStream {
    let private = &point.private;
    ours!({
        let __given = #private::wait(__run, &mut __frame, &mut __parked).await;
        #private::Park::resume(&mut __parked, __given)
    })
}
