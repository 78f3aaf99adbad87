from django.urls import path

from clinic_app.chart.vocabulary import views

urlpatterns = [
    path("codebook/edit/", views.editor, name="codebook_editor"),
    path("codebook/factors/new/", views.add_factor, name="add_factor"),
    path("codebook/factors/<int:index>/", views.edit_factor, name="edit_factor"),
    path("codebook/factors/<int:index>/retire/", views.retire, name="retire_factor"),
    path("codebook/factors/<int:index>/restore/", views.restore, name="restore_factor"),
    path("codebook/names/<int:name_id>/remove/", views.remove_name, name="remove_category_name"),
]
