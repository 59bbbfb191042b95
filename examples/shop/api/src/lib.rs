//! The API that `../openapi.yaml` describes, and under `/shipping` the carrier's; [`router`] has
//! their routes.
//!
//! Like many real APIs, it answers with more than a model should see.

mod store;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use axum::extract::{Path, Query, Request, State};
use axum::http::StatusCode;
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::{delete, get, post};
use axum::{Json, Router};
use serde::Deserialize;
use serde_json::{Value, json};

use store::{Customer, NewRefund, Order, Page, Refund, Search, Store};

/// The bearer token that the API accepts. It guards nothing but sample data.
pub const TOKEN: &str = "shop-demo-token";
const ADMIN_KEY: &str = "shop-demo-admin-key";
const SHIPPING_KEY: &str = "shop-demo-shipping-key";
const LOGIN: (&str, &str) = ("support", "shop-demo-password");

/// A fresh shop whose refunds settle after `refund_time`.
pub fn router(refund_time: Duration) -> Router {
    let staff = Router::new()
        .route("/orders", get(list_orders))
        .route("/orders/{id}", get(get_order))
        .route("/customers/{id}", get(get_customer))
        .route("/refunds", post(create_refund))
        .route("/refunds/{id}", get(get_refund))
        .route_layer(middleware::from_fn(require_token));
    let admin = Router::new()
        .route("/admin/customers", get(export_customers))
        .route("/admin/orders/{id}", delete(delete_order))
        .route_layer(middleware::from_fn(require_admin_key));
    let shipping = Router::new()
        .route("/parcels/{reference}", get(get_parcel))
        .route_layer(middleware::from_fn(require_shipping_key));
    Router::new()
        .nest("/shipping", shipping)
        .route("/login", post(login))
        .merge(staff)
        .merge(admin)
        .with_state(Shop(Arc::new(Mutex::new(Store::sample(refund_time)))))
}

#[derive(Clone)]
struct Shop(Arc<Mutex<Store>>);

impl Shop {
    fn store(&self) -> MutexGuard<'_, Store> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

enum Problem {
    Unauthorized,
    NotFound(&'static str),
    Conflict(&'static str),
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let (status, message) = match self {
            Self::Unauthorized => (StatusCode::UNAUTHORIZED, "Sign in first.".to_owned()),
            Self::NotFound(what) => (StatusCode::NOT_FOUND, format!("There is no such {what}.")),
            Self::Conflict(why) => (StatusCode::CONFLICT, why.to_owned()),
        };
        (status, Json(json!({ "message": message }))).into_response()
    }
}

type Answer<T> = Result<Json<T>, Problem>;

async fn require_token(request: Request, next: Next) -> Result<Response, Problem> {
    require_header(&request, "authorization", &format!("Bearer {TOKEN}"))?;
    Ok(next.run(request).await)
}

async fn require_admin_key(request: Request, next: Next) -> Result<Response, Problem> {
    require_header(&request, "x-admin-key", ADMIN_KEY)?;
    Ok(next.run(request).await)
}

async fn require_shipping_key(request: Request, next: Next) -> Result<Response, Problem> {
    require_header(&request, "x-shipping-key", SHIPPING_KEY)?;
    Ok(next.run(request).await)
}

fn require_header(request: &Request, name: &str, wanted: &str) -> Result<(), Problem> {
    match request.headers().get(name) {
        Some(given) if given == wanted => Ok(()),
        _ => Err(Problem::Unauthorized),
    }
}

#[derive(Deserialize)]
struct Login {
    username: String,
    password: String,
}

async fn login(Json(login): Json<Login>) -> Answer<Value> {
    if (login.username.as_str(), login.password.as_str()) != LOGIN {
        return Err(Problem::Unauthorized);
    }
    Ok(Json(json!({ "access_token": TOKEN })))
}

async fn list_orders(State(shop): State<Shop>, Query(search): Query<Search>) -> Json<Page> {
    Json(shop.store().search(&search))
}

async fn get_order(State(shop): State<Shop>, Path(id): Path<String>) -> Answer<Order> {
    shop.store().order(&id).map(Json)
}

async fn get_customer(State(shop): State<Shop>, Path(id): Path<String>) -> Answer<Customer> {
    shop.store().customer(&id).map(Json)
}

async fn create_refund(
    State(shop): State<Shop>,
    Json(new): Json<NewRefund>,
) -> Result<(StatusCode, Json<Refund>), Problem> {
    let refund = shop.store().start_refund(&new)?;
    Ok((StatusCode::ACCEPTED, Json(refund)))
}

async fn get_refund(State(shop): State<Shop>, Path(id): Path<String>) -> Answer<Refund> {
    shop.store().refund(&id).map(Json)
}

/// Every order has a parcel, which never arrives.
async fn get_parcel(State(shop): State<Shop>, Path(reference): Path<String>) -> Answer<Value> {
    shop.store().order(&reference)?;
    Ok(Json(
        json!({ "reference": reference, "state": "in_transit", "locker": "4711" }),
    ))
}

async fn export_customers(State(shop): State<Shop>) -> Json<Vec<Customer>> {
    Json(shop.store().customers())
}

async fn delete_order(
    State(shop): State<Shop>,
    Path(id): Path<String>,
) -> Result<StatusCode, Problem> {
    shop.store().delete_order(&id)?;
    Ok(StatusCode::NO_CONTENT)
}
