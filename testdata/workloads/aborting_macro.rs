//! A macro that aborts the compiler from deep inside it.
extern crate proc_macro;

#[proc_macro]
pub fn stop(_: proc_macro::TokenStream) -> proc_macro::TokenStream {
    std::process::abort()
}
