from django.urls import include, path

from clinic_app.chart.labelling import files, notes, projects, signs

of_a_project = [
    path("", projects.project, name="labelling_project"),
    path("next/", projects.next_note, name="next_note_to_label"),
    path("hand-over/", projects.hand_over, name="hand_over_labelling"),
    path("freeze/", projects.freeze, name="freeze_test_set"),
    path("discard/", projects.discard, name="discard_project"),
    path("labels.jsonl", files.export, name="export_labels"),
]
of_a_note = [
    path("", notes.note, name="labelled_note"),
    path("save/", notes.save, name="save_labels"),
    path("finish/", notes.finish, name="finish_labels"),
    path("reopen/", notes.reopen, name="reopen_labels"),
    path("adjudicate/", notes.adjudicate, name="adjudicate_labels"),
]
urlpatterns = [
    path("labelling/", signs.queue, name="sign_queue"),
    path("labelling/signs/", signs.more, name="more_signs"),
    path("labelling/signs/judge/", signs.judge, name="judge_sign"),
    path("labelling/signs/undo/", signs.undo, name="undo_verdict"),
    path("labelling/signs/progress/", signs.progress, name="survey_progress"),
    path("labelling/signs/widen/", signs.widen, name="widen_sample"),
    path("labelling/coverage/", signs.coverage, name="sign_coverage"),
    path("labelling/projects/", projects.overview, name="labelling_projects"),
    path("labelling/projects/new/", projects.start, name="start_project"),
    path("labelling/projects/test-set/", projects.draw_test_set, name="draw_test_set"),
    path("labelling/projects/import/", files.upload, name="import_labels"),
    path("labelling/projects/<int:project_id>/", include(of_a_project)),
    path("labelling/notes/<int:item_id>/", include(of_a_note)),
]
