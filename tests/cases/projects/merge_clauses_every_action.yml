about: merge_clauses with conditions, explicit columns, deletes and rows that the source lacks; and a merge by name.
files:
  models/clauses.sql: |
    {{ config(materialized='incremental', incremental_strategy='merge', unique_key='id', merge_returning_columns=['id'],
      merge_clauses={
        'when_matched': [
          {'action': 'delete', 'condition': ['DBT_INTERNAL_SOURCE.qty = 0', 'true']},
          {'action': 'update', 'mode': 'explicit', 'update': {'exclude': ['part'], 'set_expressions': {'qty': 'DBT_INTERNAL_DEST.qty + DBT_INTERNAL_SOURCE.qty'}}}],
        'when_not_matched': [
          {'by': 'source', 'action': 'update', 'set_expressions': {'qty': -1}},
          {'by': 'target', 'action': 'insert', 'mode': 'explicit', 'insert': {'columns': ['id', 'part'], 'values': ['DBT_INTERNAL_SOURCE.id', "'new'"]}}]}) }}
    select * from feed
  models/modes.sql: |
    {{ config(materialized='incremental', incremental_strategy='merge', merge_on_using_columns=['id'],
      merge_clauses={'when_matched': [{'action': 'update', 'mode': 'star', 'condition': 'DBT_INTERNAL_SOURCE.qty > 0'}, {'action': 'update', 'mode': 'by_position'}],
        'when_not_matched': [{'action': 'insert', 'mode': 'by_position'}]}) }}
    select * from feed
  models/only_matched.sql: |
    {{ config(materialized='incremental', incremental_strategy='merge', unique_key='id',
      merge_clauses={'when_matched': [{'action': 'error', 'error_message': "it's there", 'condition': 'DBT_INTERNAL_SOURCE.qty > 100'}]}) }}
    select * from feed
  models/by_name.sql: |
    {{ config(materialized='incremental', incremental_strategy='merge', unique_key='id') }}
    select id, qty {{ '' if is_incremental() else ', part' }} from feed
  models/own_name.sql: |
    {{ config(materialized='incremental', unique_key='id', incremental_predicates=['own_name.id > 2']) }}
    select * from feed
steps:
- sql: create table feed as from (values (1,'a',5),(2,'b',5),(3,'c',5)) t(id,part,qty)
- run: run
- sql: delete from feed; insert into feed values (2,'x',9),(3,'c',0),(4,'d',1)
- run: run
- sql: update feed set qty = 200
- run: run
