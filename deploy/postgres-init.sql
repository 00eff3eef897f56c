-- Row-level security does not bind a superuser, so Ponder gets an ordinary role.
\getenv password DATABASE_PASSWORD
CREATE ROLE ponder LOGIN PASSWORD :'password';
CREATE DATABASE ponder OWNER ponder;
